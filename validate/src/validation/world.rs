//! Makes up arguments and memory for one trial of one function.
//!
//! Memory is a few objects that point at each other, so lists, cycles and aliases all occur. It is initialised lazily: a
//! word gets its value when it is first accessed, of the type that the access asks for, and keeps it for every later run
//! of the trial.

use std::hash::{BuildHasher, Hash};

use fastrand::Rng;
use rustc_hash::{FxBuildHasher, FxHashMap};
use sidle_ir::{FloatKind, Scalar};

use super::observation::Place;
use crate::interpreter::{MADE_UP_OBJECTS, Machine, ObjectKind, Word};

/// Of the made-up objects, this many are plain and as many are on the heap. Any pointer may point to one of those.
/// The rest are kept for `noalias` pointers, and are plain and on the heap alternately.
pub const SHARED_OF_A_KIND: u32 = 6;
const OBJECT_BYTES: u16 = 1024;
/// A plain pointer points this far in, since code may look behind it.
const LEAD_BYTES: i64 = 128;
/// Lengths and tags are below this.
const HEADER_LIMIT: u16 = 5;

pub struct World<'a> {
    seed: u64,
    /// The integers that the function tests for.
    hints: &'a [i64],
    /// A pointer to each made-up object.
    pointers: Vec<Word>,
    pub decided: FxHashMap<Place, Word>,
}

impl<'a> World<'a> {
    pub fn new(seed: u64, hints: &'a [i64]) -> World<'a> {
        World { seed, hints, pointers: Vec::new(), decided: FxHashMap::default() }
    }

    /// Random numbers that depend only on the trial and on `key`.
    pub fn random(&self, key: impl Hash) -> Rng {
        Rng::with_seed(FxBuildHasher.hash_one((self.seed, key)))
    }

    /// Makes the objects in a machine, and gives a pointer to each.
    pub fn populate(&mut self, machine: &mut Machine) -> &[Word] {
        let mut random = self.random("headers");
        let make = |index: u32| {
            let (kind, lead) = if index % 2 == 1 { (ObjectKind::Heap, 0) } else { (ObjectKind::Global, LEAD_BYTES) };
            machine.make_up_object(index, kind, OBJECT_BYTES, random.u16(..HEADER_LIMIT)).offset_by(lead)
        };
        self.pointers = (0..MADE_UP_OBJECTS).map(make).collect();
        &self.pointers
    }

    /// The `index`th object for pointers of this type. Those from [`SHARED_OF_A_KIND`] on are never made up by chance.
    pub fn object(&self, pointer: Scalar, index: u32) -> Option<Word> {
        self.pointers.get(index as usize * 2 + usize::from(pointer == Scalar::REF)).copied()
    }

    pub fn decide(&mut self, place: Place, scalar: Scalar) -> Word {
        let mut random = self.random(place);
        // Narrow values fill the whole word, since their neighbours are likely to be of their type.
        let width = scalar.bits().next_power_of_two().max(8);
        let word = match width {
            64 => self.scalar(scalar, &mut random),
            _ => {
                Word::plain((0..64 / width).fold(0, |bits, _| bits << width | self.scalar(scalar, &mut random).bits()))
            }
        };
        *self.decided.entry(place).or_insert(word)
    }

    pub fn scalar(&self, scalar: Scalar, random: &mut Rng) -> Word {
        let small_float = |random: &mut Rng| f32::from(random.i8(-4..12)) / 2.0;
        match scalar {
            Scalar::Pointer { .. } => self.pointer(scalar, random),
            Scalar::Float(FloatKind::Float) => Word::plain(small_float(random).to_bits().into()),
            Scalar::Float(FloatKind::Double) => Word::plain(f64::from(small_float(random)).to_bits()),
            Scalar::Int { bits: 1 } => Word::plain(random.bool().into()),
            _ => Word::plain(self.integer(random) as u64 & u64::MAX >> 64u32.saturating_sub(scalar.bits())),
        }
    }

    /// Trials differ in how often pointers are null and how often they alias.
    fn pointer(&self, scalar: Scalar, random: &mut Rng) -> Word {
        let mut style = self.random("pointers");
        let (nulls_in_eight, objects) = ([0, 0, 1, 3][style.usize(..4)], style.u32(1..=SHARED_OF_A_KIND));
        let object = self.object(scalar, random.u32(..objects));
        object.filter(|_| random.u8(..8) >= nulls_in_eight).unwrap_or(Word::ZERO)
    }

    /// Some trials keep to the smallest numbers, which are safe as indices and often equal, and some to the hints.
    fn integer(&self, random: &mut Rng) -> i64 {
        let kinds = [0..2, 0..5, 4..7, 0..9];
        match random.u8(kinds[self.seed as usize % kinds.len()].clone()) {
            0 => 0,
            1 | 2 => random.i64(1..4),
            3 => random.i64(0..16),
            4..=6 => random.choice(self.hints).map_or(1, |hint| hint.wrapping_add([0, 0, 1, -1][random.usize(..4)])),
            7 => -random.i64(1..4),
            _ => random.i64(..),
        }
    }
}
