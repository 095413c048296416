//! Ends the command with a message when its own memory runs out, as under `ulimit -v`. Rust would abort.

use std::alloc::{GlobalAlloc, Layout, System};

use super::failure::{TRAPPED, tell};

/// Sets the C library's allocator up for compiling.
///
/// `malloc_trim` leaves the free top of a thread's arena alone, so that has to shrink as it is freed: with a fixed
/// threshold, and no small chunks held back in fast bins.
pub fn tune_allocator() {
    #[cfg(target_env = "gnu")]
    // SAFETY: it has no requirements.
    unsafe {
        libc::mallopt(libc::M_MXFAST, 0);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 1 << 20);
        // Setting that stops this one from rising by itself. Above it a buffer grows without being copied.
        libc::mallopt(libc::M_MMAP_THRESHOLD, 8 << 20);
        // Each arena reserves 64 MiB, which a limited address space cannot spare.
        if sidle_gc::address_space_limit() != usize::MAX {
            libc::mallopt(libc::M_ARENA_MAX, 2);
        }
    }
}

/// Returns what the compiler has freed. What a collection frees is then kept for the next one.
pub fn give_back_freed_memory() {
    #[cfg(target_env = "gnu")]
    // SAFETY: they have no requirements.
    unsafe {
        libc::malloc_trim(0);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 64 << 20);
    }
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
