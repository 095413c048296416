//! Ends the command with a message when its own memory runs out, as under `ulimit -v`. Rust would abort.

use std::alloc::{GlobalAlloc, Layout, System};

use super::failure::{TRAPPED, tell};

/// The C library reserves 64 MiB for each thread's arena, which a limited address space cannot spare.
pub fn share_arenas_if_limited() {
    #[cfg(target_env = "gnu")]
    if sidle_gc::address_space_limit() != usize::MAX {
        // SAFETY: it has no requirements.
        unsafe { libc::mallopt(libc::M_ARENA_MAX, 2) };
    }
}

/// The C library would keep it for later.
pub fn give_back_freed_memory() {
    #[cfg(target_env = "gnu")]
    // SAFETY: it has no requirements.
    unsafe {
        libc::malloc_trim(0)
    };
}

/// The system's allocator, but it never fails.
pub struct ExitWhenFull;

// SAFETY: each call goes to `System` unchanged, and nothing unwinds.
unsafe impl GlobalAlloc for ExitWhenFull {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        or_exit(unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        or_exit(unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller's promise.
        or_exit(unsafe { System.realloc(block, layout, size) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(block, layout) }
    }
}

fn or_exit(block: *mut u8) -> *mut u8 {
    if block.is_null() {
        tell("error: out of memory: the system has no more for Sidle itself\n");
        // SAFETY: it has no requirements. `exit` would run handlers, which may allocate.
        unsafe { libc::_exit(TRAPPED.into()) }
    }
    block
}
