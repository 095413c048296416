//! When the compiler's memory goes back to the system.

use sidle_launch::allocator;

/// `malloc_trim` leaves the free top of a thread's arena alone, so that has to shrink as it is freed: with a fixed
/// threshold, and no small chunks held back in fast bins.
pub fn tune_for_compiling() {
    #[cfg(target_env = "gnu")]
    // SAFETY: `mallopt` takes only numbers, and locks the allocator itself.
    unsafe {
        libc::mallopt(libc::M_MXFAST, 0)
    };
    allocator::tune(1 << 20);
}

/// Returns what the compiler has freed, and gives C its fast bins back.
pub fn give_back_freed_memory() {
    #[cfg(target_env = "gnu")]
    // SAFETY: both take only numbers, and lock the allocator themselves.
    unsafe {
        libc::malloc_trim(0);
        libc::mallopt(libc::M_MXFAST, 128);
    }
    allocator::tune_for_running();
}
