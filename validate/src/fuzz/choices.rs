//! A generator's source of randomness, which is also what lets its programs shrink.
//!
//! A program is a tree of *parts*, each drawn from a seed of its own. Leaving one out changes no other, and the
//! generator puts something trivial in its place. So a shrunk program is as valid as any, whatever its language.

use std::ops::RangeInclusive;

use fastrand::Rng;
use rustc_hash::FxHashSet;

/// A part is known by its seed.
pub type Part = u64;

pub struct Choices {
    random: Rng,
    omitted: FxHashSet<Part>,
    /// The parts made so far, each before those inside it.
    pub parts: Vec<Part>,
}

impl Choices {
    pub fn new(seed: u64, omitted: &[Part]) -> Choices {
        Choices { random: Rng::with_seed(seed), omitted: omitted.iter().copied().collect(), parts: Vec::new() }
    }
}

/// What a generator can ask of its [`Choices`].
pub trait Chooser: Sized {
    fn choices(&mut self) -> &mut Choices;

    fn bits(&mut self) -> u64 {
        self.choices().random.u64(..)
    }

    fn below(&mut self, limit: usize) -> usize {
        self.choices().random.usize(..limit)
    }

    fn within(&mut self, range: RangeInclusive<i64>) -> i64 {
        self.choices().random.i64(range)
    }

    fn one_in(&mut self, times: usize) -> bool {
        self.below(times) == 0
    }

    fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())].clone()
    }

    /// Picks each option in proportion to the number beside it.
    fn weighted<T: Clone>(&mut self, options: &[(usize, T)]) -> T {
        let mut rest = self.below(options.iter().map(|(weight, _)| weight).sum());
        let passed =
            options.iter().take_while(|(weight, _)| rest.checked_sub(*weight).map(|less| rest = less).is_some());
        options[passed.count()].1.clone()
    }

    fn several<T>(&mut self, count: RangeInclusive<i64>, mut make: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..self.within(count)).map(|_| make(self)).collect()
    }

    /// Mostly small, or near a power of two, where encodings and overflows change.
    fn interesting_integer(&mut self) -> i64 {
        match self.below(8) {
            0..4 => self.within(-2..=10),
            4 => self.within(-300..=300),
            5 | 6 => {
                let anywhere = self.below(64);
                let power = 1i64 << self.pick(&[7, 8, 15, 16, 31, 32, 63, anywhere, anywhere]);
                power.wrapping_mul(self.pick(&[1, 1, -1])).wrapping_add(self.within(-1..=1))
            }
            _ => self.bits() as i64,
        }
    }

    /// Makes a part, unless it is left out.
    fn part<T>(&mut self, make: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let part = self.bits();
        if self.choices().omitted.contains(&part) {
            return None;
        }
        self.choices().parts.push(part);
        Some(self.seeded(part, make))
    }

    /// True, until the shrinker tries without whatever depends on it.
    fn keeps(&mut self) -> bool {
        self.part(|_| ()).is_some()
    }

    /// Draws from `seed` for a while, which does not disturb the choices that follow.
    fn seeded<T>(&mut self, seed: u64, make: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.choices().random, Rng::with_seed(seed));
        let made = make(self);
        self.choices().random = outer;
        made
    }
}

impl Chooser for Choices {
    fn choices(&mut self) -> &mut Choices {
        self
    }
}
