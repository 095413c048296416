//! What the collector must know about a frame that is stopped at a safepoint.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use sidle_abi::ThreadContext;

use crate::registers::Register;

/// A place that holds a reference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Root {
    /// An integer register, by hardware number. Only the innermost frame has any: a slow path saved them.
    Register(u8),
    /// This many bytes above the frame's stack pointer.
    Slot(u32),
}

/// The references of an alloca that has too many to list in each map, or is aligned beyond what a frame is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RootTable {
    /// The alloca starts at the first multiple of `alignment` from this many bytes above the stack pointer.
    pub start: u32,
    pub alignment: u32,
    /// From the alloca's start, in ascending order.
    pub offsets: Arc<Vec<u32>>,
}

/// Leaves out the offsets, which all the maps of a function share.
impl Hash for RootTable {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.start, self.offsets.len()).hash(state);
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct StackMap {
    /// The distance from the frame's stack pointer to its return address.
    pub frame_bytes: u32,
    /// The call is no statepoint, so the runtime should not start a collection in it.
    pub leaf: bool,
    /// Some roots are in allocas, which a callee may write to.
    pub has_alloca_roots: bool,
    pub bases: Vec<Root>,
    pub tables: Vec<RootTable>,
    /// Each derived pointer, with a place in `bases` that holds its base.
    pub derived: Vec<(Root, Root)>,
}

/// A frame of compiled code, stopped in a call.
#[derive(Clone, Copy)]
pub struct Frame<'a> {
    pub return_address: usize,
    pub stack_pointer: usize,
    pub map: &'a StackMap,
    /// See [`Code::mark`](crate::Code::mark).
    pub is_marked: bool,
}

impl Frame<'_> {
    /// Where the root is kept while `thread`, which this frame belongs to, is stopped.
    #[inline]
    pub fn address_of(&self, root: Root, thread: &ThreadContext) -> *mut usize {
        match root {
            Root::Register(number) => thread.saved_registers[usize::from(number & 15)].as_ptr(),
            Root::Slot(offset) => (self.stack_pointer + offset as usize) as *mut usize,
        }
    }

    /// What the table's offsets count from.
    pub fn start_of(&self, table: &RootTable) -> usize {
        (self.stack_pointer + table.start as usize).next_multiple_of(table.alignment as usize)
    }

    /// Where this frame's own return address is.
    #[inline]
    pub fn link(&self) -> usize {
        self.stack_pointer + self.map.frame_bytes as usize
    }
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
