//! The stack that a thread's compiled code runs on.

use std::io;
use std::mem::MaybeUninit;
use std::ops::Range;

use memmap2::{Advice, MmapMut, MmapOptions, UncheckedAdvice};
use sidle_gc::abi::WORD;
use sidle_jit::Code;

/// Room for a million frames of 256 bytes. Only the pages that are touched cost memory.
pub const DEFAULT_BYTES: usize = 256 << 20;

/// Below this much of the stack's top, pages are huge: only deep recursion gets there, and then it wants many.
const SHALLOW_BYTES: usize = 1 << 20;

/// Where address space is limited, a further thread's stack takes at most this share of it.
const ADDRESS_SPACE_SHARE: usize = 128;

/// Starting a thread aborts the process if address space runs out halfway. This is more than it takes, with the
/// arena that the C library may give it.
const HEADROOM_BYTES: usize = 160 << 20;

pub struct Stack(MmapMut);

impl Stack {
    pub fn for_first_thread(bytes: usize) -> io::Result<Stack> {
        let share = sidle_gc::largest_default_stack();
        let stack = Stack::new(if bytes == DEFAULT_BYTES { bytes.min(share) } else { bytes })?;
        // Only advice: a kernel without huge pages refuses it.
        _ = stack.0.advise_range(Advice::HugePage, 0, stack.0.len().saturating_sub(SHALLOW_BYTES));
        Ok(stack)
    }

    pub fn for_further_thread(bytes: usize) -> io::Result<Stack> {
        let _headroom = Stack::new(HEADROOM_BYTES.min(sidle_gc::largest_default_stack() / 2))?;
        let share = sidle_gc::address_space_limit() / ADDRESS_SPACE_SHARE;
        Stack::new(if bytes == DEFAULT_BYTES { bytes.min(share) } else { bytes })
    }

    fn new(bytes: usize) -> io::Result<Stack> {
        let bytes = bytes.saturating_add(Code::STACK_RESERVE) / WORD * WORD;
        MmapOptions::new().len(bytes).stack().no_reserve_swap().map_anon().map(Stack)
    }

    /// Gives back the memory that deep recursion took.
    pub fn release(&mut self) {
        // SAFETY: no frame is on a stack that is borrowed mutably.
        _ = unsafe { self.0.unchecked_advise(UncheckedAdvice::DontNeed) };
    }

    pub fn addresses(&self) -> Range<usize> {
        self.0.as_ptr() as usize..self.0.as_ptr_range().end as usize
    }
}

/// A stack pointer below this is an overflow.
pub fn limit(stack: &Range<usize>) -> usize {
    stack.start + Code::STACK_RESERVE
}

/// How much of this thread's native stack is free. A coroutine's stack has no known end, and counts as large.
pub fn native_bytes_left() -> usize {
    thread_local! {
        static LOWEST: usize = lowest_native_address();
    }
    let local = 0;
    (&raw const local as usize).wrapping_sub(LOWEST.with(|&lowest| lowest))
}

fn lowest_native_address() -> usize {
    let (mut attributes, mut lowest, mut bytes) = (MaybeUninit::uninit(), std::ptr::null_mut(), 0);
    // SAFETY: the attributes are used only once they are filled in.
    unsafe {
        if libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) == 0 {
            libc::pthread_attr_getstack(attributes.as_ptr(), &mut lowest, &mut bytes);
            libc::pthread_attr_destroy(attributes.as_mut_ptr());
        }
    }
    lowest as usize
}
