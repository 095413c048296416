//! What the collector must know about a frame that is stopped at a safepoint, derived pointers included. After Diwan,
//! Moss and Hudson, "Compiler Support for Garbage Collection in a Statically Typed Language", 1992.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use crate::convention::Register;

/// A place that holds a reference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[cfg_attr(feature = "saved", derive(serde::Serialize, serde::Deserialize))]
pub enum Root {
    /// An integer register, by hardware number. Only the innermost frame has any: a slow path saved them.
    Register(u8),
    /// This many bytes above the frame's stack pointer.
    Slot(u32),
}

/// The references of an alloca that has too many to list in each map, or is aligned beyond what a frame is.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "saved", derive(serde::Serialize, serde::Deserialize))]
pub struct RootTable {
    /// The alloca starts at the first multiple of `alignment` from this many bytes above the stack pointer.
    pub start: u32,
    pub alignment: u32,
    /// From the alloca's start, in ascending order.
    #[cfg_attr(feature = "saved", serde(skip))]
    pub offsets: Arc<Vec<u32>>,
}

/// Leaves out the offsets, which all the maps of a function share.
impl Hash for RootTable {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.start, self.offsets.len()).hash(state);
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "saved", derive(serde::Serialize, serde::Deserialize))]
pub struct StackMap {
    /// The distance from the frame's stack pointer to its return address.
    pub frame_bytes: u32,
    /// The call is no statepoint, so the runtime should not start a collection in it.
    pub leaf: bool,
    /// Some roots are in allocas, which a callee may write to.
    pub has_alloca_roots: bool,
    /// The call is an invoke, and a throw goes on this many bytes from its return address.
    pub landing_pad: Option<i32>,
    pub bases: Vec<Root>,
    pub tables: Vec<RootTable>,
    /// Each derived pointer, with a place in `bases` that holds its base.
    pub derived: Vec<(Root, Root)>,
    /// The caller's registers that the frame holds, each with its slot, for a throw to restore. Only LLVM's code has any.
    pub saved_registers: Vec<(Register, u32)>,
}

impl fmt::Display for Root {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Root::Register(number) => Register(number).fmt(out),
            Root::Slot(offset) => write!(out, "[rsp+{offset}]"),
        }
    }
}

impl fmt::Display for StackMap {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bases = self.bases.iter().map(Root::to_string);
        let derived = self.derived.iter().map(|(derived, base)| format!("{derived} (derived from {base})"));
        let tables = self
            .tables
            .iter()
            .map(|table| format!("{} in the alloca at {}", table.offsets.len(), Root::Slot(table.start)));
        let roots: Vec<String> = bases.chain(derived).chain(tables).collect();
        match (roots.is_empty(), self.leaf) {
            (true, true) => out.write_str("no safepoint"),
            (true, false) => out.write_str("no roots"),
            (false, _) => write!(out, "roots {}", roots.join(", ")),
        }
    }
}
