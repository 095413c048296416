//! The lengths of any number of pauses, in little memory.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

const SIGNIFICANT_DIGITS: u32 = 3;

/// How many pauses there were of each length, in nanoseconds rounded down to a few digits.
#[derive(Default, Serialize, Deserialize)]
pub struct Pauses(BTreeMap<u64, u64>);

impl Pauses {
    pub fn add(&mut self, pause: Duration) {
        let nanoseconds = pause.as_nanos() as u64;
        let unit = 10u64.pow((nanoseconds.max(1).ilog10() + 1).saturating_sub(SIGNIFICANT_DIGITS));
        *self.0.entry(nanoseconds / unit * unit).or_default() += 1;
    }

    pub fn merge(&mut self, other: Pauses) {
        other.0.into_iter().for_each(|(length, count)| *self.0.entry(length).or_default() += count);
    }

    pub fn count(&self) -> u64 {
        self.0.values().sum()
    }

    /// The least length that this percentage of the pauses stay within; zero if there were none.
    pub fn percentile(&self, percent: u64) -> Duration {
        let (rank, mut seen) = ((self.count() * percent).div_ceil(100), 0);
        let found = self.0.iter().find(|&(_, count)| {
            seen += count;
            seen >= rank
        });
        Duration::from_nanos(found.map_or(0, |(&length, _)| length))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_are_of_all_runs_together() {
        let (mut all, mut other) = (Pauses::default(), Pauses::default());
        assert_eq!(all.percentile(50), Duration::ZERO);
        (1..=100).for_each(|length| all.add(Duration::from_micros(length)));
        (1..=99).for_each(|length| other.add(Duration::from_micros(length)));
        other.add(Duration::from_nanos(7_659_999));
        all.merge(other);
        assert_eq!(all.count(), 200);
        assert_eq!([50, 99, 100].map(|percent| all.percentile(percent).as_micros()), [50, 99, 7_650]);
    }
}
