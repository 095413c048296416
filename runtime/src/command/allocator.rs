//! When the command's own memory goes back to the system.

/// Sets the C library's allocator up for compiling.
///
/// `malloc_trim` leaves the free top of a thread's arena alone, so that has to shrink as it is freed: with a fixed
/// threshold, and no small chunks held back in fast bins.
pub fn tune_for_compiling() {
    #[cfg(target_env = "gnu")]
    // SAFETY: `mallopt` takes only numbers, and locks the allocator itself.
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
    // SAFETY: both take only numbers, and lock the allocator themselves.
    unsafe {
        libc::malloc_trim(0);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 64 << 20);
    }
}
