//! Any number of collections as a bounded number of buckets, which keep their extremes.

use std::time::Duration;

use serde::Serialize;
use sidle_gc::{Collection, Kind};

/// About one for each pixel of a plot.
const MAX_BUCKETS: usize = 1000;

#[derive(Default)]
pub struct Timeline {
    pub buckets: Vec<Bucket>,
    /// Collections in the same period of this many seconds share a bucket. Until there are too many, each has its own.
    period: Option<f64>,
}

#[derive(Clone, Copy, Serialize)]
pub struct Bucket {
    count: u64,
    number: Range<u64>,
    /// Seconds from the start of the run to that of the pause.
    time: Range<f32>,
    pause: Range<f32>,
    before: Range<u64>,
    /// The most that objects and their copies took.
    peak: u64,
    after: Range<u64>,
    /// The share of the bytes under collection that were alive.
    survival: Range<f32>,
}

/// The least and the greatest.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
struct Range<T>(T, T);

impl<T: Copy + PartialOrd> Range<T> {
    fn of(only: T) -> Range<T> {
        Range(only, only)
    }

    fn include(&mut self, Range(low, high): Range<T>) {
        *self = Range(if low < self.0 { low } else { self.0 }, if high > self.1 { high } else { self.1 });
    }
}

impl Timeline {
    pub fn add(&mut self, time: Duration, event: &Collection) {
        let bucket = Bucket::of(time, event);
        if !self.period.zip(self.buckets.last_mut()).is_some_and(|(period, last)| last.absorb(&bucket, period)) {
            self.buckets.push(bucket);
        }
        if self.buckets.len() > MAX_BUCKETS {
            let period = *self.period.insert(time.as_secs_f64() / (MAX_BUCKETS / 2) as f64);
            self.buckets.dedup_by(|next, kept| kept.absorb(next, period));
        }
    }
}

impl Bucket {
    pub fn of(time: Duration, event: &Collection) -> Bucket {
        let collected = match event.kind {
            Kind::Minor => event.bytes_survived + event.bytes_before.saturating_sub(event.bytes_after),
            Kind::Full => event.bytes_before.max(event.bytes_survived),
        };
        Bucket {
            count: 1,
            number: Range::of(event.number),
            time: Range::of(time.as_secs_f32()),
            pause: Range::of(event.pause.as_secs_f32()),
            before: Range::of(event.bytes_before),
            peak: event.bytes_at_peak,
            after: Range::of(event.bytes_after),
            survival: Range::of(event.bytes_survived as f32 / collected.max(1) as f32),
        }
    }

    /// Takes in a later bucket if both start in the same period, and says whether it did.
    fn absorb(&mut self, later: &Bucket, period: f64) -> bool {
        let [own, other] = [&*self, later].map(|bucket| (f64::from(bucket.time.0) / period) as u64);
        if own == other {
            self.count += later.count;
            self.number.include(later.number);
            self.time.include(later.time);
            self.pause.include(later.pause);
            self.before.include(later.before);
            self.peak = self.peak.max(later.peak);
            self.after.include(later.after);
            self.survival.include(later.survival);
        }
        own == other
    }
}

#[cfg(test)]
mod tests {
    use sidle_gc::Cause;

    use super::*;

    #[test]
    fn a_long_run_keeps_its_count_and_its_one_spike() {
        let mut timeline = Timeline::default();
        for number in 1..=300_000 {
            let size = if number == 123_456 { 8 } else { 1 };
            let event = Collection {
                number,
                kind: Kind::Minor,
                cause: Cause::Allocation,
                phase: None,
                bytes_before: 1600,
                bytes_at_peak: 1600 + 100 * size,
                bytes_after: 600 + 100 * size,
                bytes_survived: 100 * size,
                bytes_promoted: 0,
                objects_moved: 0,
                derived_relocated: 0,
                nursery_bytes: 1000,
                started: std::time::Instant::now(),
                pause: Duration::from_secs(size),
            };
            timeline.add(Duration::from_millis(number), &event);
            assert!((number.min(500) as usize..=MAX_BUCKETS).contains(&timeline.buckets.len()));
        }
        assert_eq!(timeline.buckets.iter().map(|bucket| bucket.count).sum::<u64>(), 300_000);
        let spikes: Vec<&Bucket> = timeline.buckets.iter().filter(|bucket| bucket.pause.1 > 1.0).collect();
        let [spike] = spikes[..] else { panic!("{} spikes", spikes.len()) };
        assert_eq!((spike.pause, spike.after, spike.survival), (Range(1.0, 8.0), Range(700, 1400), Range(0.1, 0.8)));
        assert_eq!(spike.peak, 2400);
        assert!((spike.number.0..=spike.number.1).contains(&123_456) && spike.time.1 - spike.time.0 < 2.0);
    }
}
