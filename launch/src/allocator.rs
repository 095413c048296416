//! The process's own memory: when it goes back to the system, and what happens when it runs out.

use std::alloc::{GlobalAlloc, Layout, System};

use crate::failure::{TRAPPED, tell};

/// Sets the C library's allocator up to keep this much that is free, and not to give it back.
pub fn tune(kept_bytes: libc::c_int) {
    #[cfg(target_env = "gnu")]
    // SAFETY: `mallopt` takes only numbers, and locks the allocator itself.
    unsafe {
        libc::mallopt(libc::M_TRIM_THRESHOLD, kept_bytes);
        // Setting that stops this one from rising by itself. Above it a buffer grows without being copied.
        libc::mallopt(libc::M_MMAP_THRESHOLD, 8 << 20);
        // Each arena reserves 64 MiB, which a limited address space cannot spare.
        if sidle_gc::address_space_limit() != usize::MAX {
            libc::mallopt(libc::M_ARENA_MAX, 2);
        }
    }
}

/// What one collection frees is kept for the next.
pub fn tune_for_running() {
    tune(64 << 20);
}

/// The system's allocator, but where Rust would abort, as under `ulimit -v`, it ends the process with a message.
pub struct ExitWhenFull;

// SAFETY: each call goes to `System` unchanged, and nothing unwinds.
unsafe impl GlobalAlloc for ExitWhenFull {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: `GlobalAlloc` forbids a layout of no bytes, which is all that `System` asks.
        or_exit(unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: `GlobalAlloc` forbids a layout of no bytes, which is all that `System` asks.
        or_exit(unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: `GlobalAlloc` asks for a block of this allocator with its layout, and each came from `System`.
        or_exit(unsafe { System.realloc(block, layout, size) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: `GlobalAlloc` asks for a block of this allocator with its layout, and each came from `System`.
        unsafe { System.dealloc(block, layout) }
    }
}

fn or_exit(block: *mut u8) -> *mut u8 {
    if block.is_null() {
        tell("error: out of memory: the system has no more for Sidle itself\n");
        // SAFETY: `_exit` touches no memory. `exit` would run handlers, which may allocate.
        unsafe { libc::_exit(TRAPPED.into()) }
    }
    block
}
