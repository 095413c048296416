//! What the collector must know about a frame that is stopped at a safepoint.

use std::fmt;

use sidle_gc::abi::ThreadContext;

use crate::registers::Register;

/// A place that holds a reference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Root {
    /// An integer register, by hardware number. Only the innermost frame has any: a slow path saved them.
    Register(u8),
    /// This many bytes above the frame's stack pointer.
    Slot(u32),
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
        let roots: Vec<String> = bases.chain(derived).collect();
        match (roots.is_empty(), self.leaf) {
            (true, true) => out.write_str("no safepoint"),
            (true, false) => out.write_str("no roots"),
            (false, _) => write!(out, "roots {}", roots.join(", ")),
        }
    }
}
