//! Integers of more than 64 bits, as the words that they are made of, which are called limbs.
//!
//! Signatures, aggregates and globals keep their types, so a call of C still sees an `i128`. The interpreter and the JIT
//! can move such a value, and can cast it to and from a vector of its limbs. Everything else is replaced: `compound`
//! writes the harder operations with the simple ones, and `split` and `limbs` write those with words.

mod compound;
mod limbs;
mod split;

use sidle_ir::edit::remove_unreachable_blocks;
use sidle_ir::{CastOp, Module, Scalar, Type, Value};

use super::{Sequence, expand_each};

/// The code of a product grows with the square of its width. A checked one is computed in twice this many bits.
pub const MAX_PRODUCT_BITS: i64 = 2048;

pub fn split_integers(module: &mut Module) {
    for function in module.functions.iter_mut().filter(|it| it.values.values().any(|data| data.ty.is_wide())) {
        remove_unreachable_blocks(function);
        expand_each(function, |sequence| sequence.compound());
        split::split(function);
    }
}

/// The type with its integers widened to whole limbs, and a vector of all those limbs.
fn in_limbs(ty: Type) -> (Type, Type) {
    let (lanes, limbs) =
        (super::vectors::lanes_of(ty).map_or(1, |it| it.1), ty.lane().map_or(1, |it| it.limbs().len()));
    let padded = ty.with_lane(Scalar::Int { bits: (64 * limbs).min(u16::MAX.into()) as u16 });
    (padded, Type::Vector { element: Scalar::Int { bits: 64 }, lanes: (lanes * limbs) as u16, scalable: false })
}

impl Sequence<'_> {
    /// The limbs of an integer of any width, lowest first, with zeroes above it.
    pub fn words_of(&mut self, value: Value) -> Vec<Value> {
        let (padded, vector) = in_limbs(self.type_of(value));
        let padded = self.cast(CastOp::ZExt, value, padded);
        let words = if self.type_of(value).is_wide() { self.cast(CastOp::Bitcast, padded, vector) } else { padded };
        self.lanes(words)
    }

    pub fn join_words(&mut self, words: &[Value], ty: Type) -> Value {
        let (padded, vector) = in_limbs(ty);
        let words = if ty.is_wide() { self.vector(vector, words).expect("they are its limbs") } else { words[0] };
        let whole = self.cast(CastOp::Bitcast, words, padded);
        self.cast(CastOp::Trunc, whole, ty)
    }
}
