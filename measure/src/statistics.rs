//! The spread of one set of figures, and whether two sets differ by more than chance.
//!
//! The test is that of Mann and Whitney, "On a Test of Whether one of Two Random Variables is Stochastically Larger than
//! the Other", 1947.

use serde::Serialize;

const SHUFFLES: u32 = 20_000;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Spread {
    pub median: f64,
    pub min: f64,
    pub max: f64,
    pub mean: f64,
    /// `None` for a single figure.
    pub standard_deviation: Option<f64>,
}

impl Spread {
    /// There must be at least one figure.
    pub fn of(figures: &[f64]) -> Spread {
        let (sorted, count) = (sorted(figures), figures.len());
        let mean = figures.iter().sum::<f64>() / count as f64;
        let squares: f64 = figures.iter().map(|figure| (figure - mean).powi(2)).sum();
        Spread {
            median: sorted[(count - 1) / 2].midpoint(sorted[count / 2]),
            min: sorted[0],
            max: sorted[count - 1],
            mean,
            standard_deviation: (count > 1).then(|| (squares / (count - 1) as f64).sqrt()),
        }
    }
}

/// The two-sided Mann-Whitney test: how often a random split of all the figures sets the sides' ranks this far apart.
///
/// Ranks assume no bell curve, which timings do not follow, and one slow run cannot sway them. Shuffling, unlike the
/// usual approximation, also holds for few figures and for ties.
pub fn chance_of_difference(before: &[f64], after: &[f64]) -> f64 {
    let all = sorted(&[before, after].concat());
    // How many figures lie below, less how many lie above: the rank, doubled and centred on zero.
    let rank = |figure: &f64| {
        let above = all.len() - all.partition_point(|other| other <= figure);
        all.partition_point(|other| other < figure) as i64 - above as i64
    };
    let observed = before.iter().map(rank).sum::<i64>().abs();
    let mut ranks: Vec<i64> = all.iter().map(rank).collect();
    let mut random = fastrand::Rng::with_seed(0);
    let as_far_apart = (0..SHUFFLES).filter(|_| {
        random.shuffle(&mut ranks);
        ranks[..before.len()].iter().sum::<i64>().abs() >= observed
    });
    // The observed split is one more of the splits.
    (as_far_apart.count() + 1) as f64 / f64::from(SHUFFLES + 1)
}

fn sorted(figures: &[f64]) -> Vec<f64> {
    let mut sorted = figures.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    sorted
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spread() {
        let expected = Spread { median: 3.0, min: 1.0, max: 9.0, mean: 4.0, standard_deviation: Some(12f64.sqrt()) };
        assert_eq!(Spread::of(&[3.0, 9.0, 1.0, 3.0]), expected);
        assert_eq!(Spread::of(&[1.0, 2.0, 4.0, 8.0]).median, 3.0);
        assert_eq!(Spread::of(&[2.0]).standard_deviation, None);
    }

    /// Of the 252 ways to split ten ranks in half, 2 part them wholly, and 14 have at most three pairs out of order.
    #[test]
    fn chances_are_those_of_the_exact_test() {
        let apart = chance_of_difference(&[1.0, 2.0, 3.0, 4.0, 5.0], &[6.0, 7.0, 8.0, 9.0, 99.0]);
        let mixed = chance_of_difference(&[1.0, 2.0, 3.0, 4.0, 8.0], &[5.0, 6.0, 7.0, 9.0, 10.0]);
        assert!((apart - 2.0 / 252.0).abs() < 0.0015 && (mixed - 14.0 / 252.0).abs() < 0.005, "{apart} {mixed}");
        assert_eq!(chance_of_difference(&[7.0; 10], &[7.0; 6]), 1.0);
    }
}
