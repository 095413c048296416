//! Picks the allocations that a profile sees.
//!
//! The bytes that a thread allocates are cut into consecutive strata. One byte of each is drawn at random, and its
//! object stands for the whole stratum. So every byte counts the same on average, whatever rhythm the program has.

use sidle_abi::WORD;

/// A stratum is this many times shorter than all before it together, which makes a small program's profile exact.
const GROWTH: usize = 4096;
const MAX_STRATUM_BYTES: usize = 256 << 10;

/// An allocation that stands for others.
#[derive(Clone, Copy, Debug)]
pub struct Sample {
    /// Its own size, with the header.
    pub bytes: usize,
    /// How many allocated bytes it stands for.
    pub weight: usize,
}

/// Positions count the bytes that the thread has allocated.
pub(crate) struct Sampler {
    stratum: std::ops::Range<usize>,
    drawn: usize,
}

impl Sampler {
    pub fn new() -> Sampler {
        Sampler { stratum: 0..WORD, drawn: 0 }
    }

    /// How much may be allocated after `position` without the sampler seeing it.
    pub fn bytes_until_next(&self, position: usize) -> usize {
        self.drawn.saturating_sub(position)
    }

    /// Takes note of an allocation that ends at `position`.
    pub fn sample(&mut self, bytes: usize, position: usize) -> Option<Sample> {
        let mut weight = 0;
        while self.drawn < position {
            weight += self.stratum.len();
            let start = self.stratum.end;
            self.stratum = start..start + (start / GROWTH / WORD * WORD).clamp(WORD, MAX_STRATUM_BYTES);
            self.drawn = fastrand::usize(self.stratum.clone());
        }
        (weight > 0).then_some(Sample { bytes, weight })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The estimate for each of `sizes`, which are allocated in turn.
    fn estimates<const N: usize>(sizes: [usize; N], rounds: usize) -> [usize; N] {
        let (mut sampler, mut position, mut estimates) = (Sampler::new(), 0, [0; N]);
        for (site, &bytes) in (0..rounds).flat_map(|_| sizes.iter().enumerate()) {
            let is_seen = bytes > sampler.bytes_until_next(position);
            position += bytes;
            let sample = sampler.sample(bytes, position);
            assert_eq!(sample.is_some(), is_seen);
            estimates[site] += sample.map_or(0, |sample| sample.weight);
        }
        estimates
    }

    #[test]
    fn small_programs_are_exact_and_a_rhythm_does_not_fool_it() {
        fastrand::seed(1);
        assert_eq!(estimates([16, 24, 400], 100), [1600, 2400, 40_000]);
        // Each round divides the longest stratum.
        let (sizes, rounds) = ([256, 768, 3072], 1_000_000);
        for (estimate, bytes) in estimates(sizes, rounds).into_iter().zip(sizes) {
            let ratio = estimate as f64 / (bytes * rounds) as f64;
            assert!((0.92..1.08).contains(&ratio), "{bytes} bytes: {ratio}");
        }
    }
}
