//! Addresses that are held as integers or plain pointers, where the collector cannot update them.
//!
//! A program may subtract or compare two, or turn one back into a reference, and cannot know where polls will go. So
//! `classes` finds how each value changes when its object moves, `sinks` finds the instructions that need it current,
//! and `refresh` works it out again there, from a reference that is relocated like any other.

mod classes;
mod from_null;
mod hashes;
mod refresh;
mod sinks;
mod uses;

use sidle_ir::analysis::Cfg;
use sidle_ir::{CastOp, Function, Op, Types, Value};

pub use classes::{Address, Evidence, Offset};
pub use from_null::cast_offsets_from_null;
pub use refresh::keep_current;
pub use sinks::Sink;
pub use uses::{MAX_OFFSETS, Uses, always_leads_to, is_accessed};

use super::provenance::Provenance;

pub fn takes_address(function: &Function, value: Value) -> bool {
    function[value].op == Op::Cast(CastOp::PtrToInt) && function[function[value].operands[0]].ty.is_relocatable()
}

pub fn takes_addresses(function: &Function) -> bool {
    function.instructions().any(|value| takes_address(function, value))
}

pub struct Addresses {
    classes: classes::Classes,
    pub uses: Uses,
    /// In reverse postorder.
    pub sinks: Vec<(Value, Sink)>,
}

impl Addresses {
    pub fn new(types: &Types, function: &Function, cfg: &Cfg) -> Addresses {
        let provenance = Provenance::new(types, function, cfg);
        let uses = Uses::new(function, cfg, &provenance);
        let classes = classes::classify(types, function, cfg, &provenance, &uses);
        let sinks = sinks::find(function, cfg, &classes, &uses);
        Addresses { classes, uses, sinks }
    }

    /// `None` for a value that no move of an object would have changed.
    pub fn get(&self, value: Value) -> Option<&Address> {
        self.classes.get(&value)
    }

    /// The operands of `user` that are addresses, or immediates that hold one under a tag, each with its position.
    pub fn operands<'a>(&'a self, function: &'a Function, user: Value) -> impl Iterator<Item = (usize, Value)> + 'a {
        let operands = function[user].operands.iter().copied().enumerate();
        operands.filter(move |(_, operand)| self.classes.contains_key(operand) || self.reads_tagged(function, user))
    }

    /// Whether this takes the bits of an immediate that was made from an address, which are as old as that is.
    fn reads_tagged(&self, function: &Function, value: Value) -> bool {
        takes_address(function, value) && self.get(value).is_some_and(|class| self.get(class.source).is_some())
    }
}
