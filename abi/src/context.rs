//! The thread context, and the two tests that compiled code makes against it.
//!
//! ```text
//! allocate   cursor += size;  if cursor > alloc_limit  { slow path }      a safepoint
//! poll       if stack pointer < poll_limit             { slow path }      a safepoint, and the stack check
//! ```

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicUsize};

/// The largest object, header included, that compiled code allocates inline. Such an object is always young.
pub const MAX_INLINE_BYTES: usize = 4096;

/// The most words of arguments or results that one call passes beyond the registers.
pub const MAX_EXTRA_WORDS: usize = 4096;

/// What one thread's compiled code reaches through its context register.
///
/// Another thread may write the two limits and `crosses_slowly`, and read `is_outside`, at any time.
/// It touches the rest only while this thread is stopped.
#[repr(C)]
pub struct ThreadContext {
    /// The end of the allocation buffer; zero sends every allocation to the slow path.
    pub alloc_limit: AtomicUsize,
    /// At least `stack_limit`; with its top bit set, it sends every poll to the slow path.
    pub poll_limit: AtomicUsize,
    /// Above every old object and below every young one; `usize::MAX` if the collector needs no barrier.
    pub young_start: Cell<usize>,
    /// Above every young reference.
    pub young_end: Cell<usize>,
    /// Where the barrier writes the next slot address.
    pub remembered_cursor: Cell<usize>,
    /// The end of that buffer, which has room for one more whenever compiled code runs.
    pub remembered_end: Cell<usize>,
    /// The next free byte. Compiled code keeps it in a register, and here while it is in the runtime.
    pub cursor: Cell<usize>,
    /// A stack pointer below this is a stack overflow.
    pub stack_limit: Cell<usize>,
    /// The stack pointer when compiled code last called the runtime; it points at the return address.
    pub exit_stack: Cell<usize>,
    /// The native stack pointer of the entry trampoline. The runtime runs below it.
    pub host_stack: Cell<usize>,
    /// Set by the runtime to make compiled code return straight to the entry trampoline.
    pub unwinding: Cell<usize>,
    /// The runtime's own state for this thread.
    pub owner: Cell<usize>,
    /// Where this thread's copies of the `thread_local` globals start.
    pub thread_locals: Cell<usize>,
    /// Where the shared globals lie, static objects among them.
    pub globals_start: Cell<usize>,
    pub globals_end: Cell<usize>,
    /// The least value whose store the barrier logs: `young_start`, or the heap's start while a plan watches all stores.
    pub watched_start: Cell<usize>,
    /// The first of the cards that stand for roots outside the heap.
    pub cards: Cell<usize>,
    /// The heap's reservation: its start, and its size in words.
    pub heap_start: Cell<usize>,
    pub heap_words: Cell<usize>,
    /// The address of the runtime's [`LayoutTable`](crate::LayoutTable).
    pub layouts: Cell<usize>,
    /// How much of the second stack, which holds the dynamic allocas, is in use.
    pub dynamic_bytes: Cell<usize>,
    /// Whether the thread has [crossed](crate::crossing) to C or to a host function, and so leaves the heap alone.
    pub is_outside: AtomicBool,
    /// Sends every crossing to its slow path.
    pub crosses_slowly: AtomicBool,
    /// The runtime's list of the frames that wait for a call back in.
    pub outer_frames: Cell<usize>,
    /// The `va_list` that a variadic function is called with.
    pub variable_arguments: Cell<usize>,
    /// What a slow path saved, by hardware register number. Stack maps may name these.
    pub saved_registers: [Cell<usize>; 16],
    pub saved_floats: [Cell<u64>; 16],
    /// Arguments and results that do not fit in registers. No safepoint falls between their store and their load.
    pub extra_words: [Cell<u64>; MAX_EXTRA_WORDS],
    /// What this thread threw last. It is no root: a landing pad reads it before any safepoint.
    pub thrown: Cell<usize>,
}
