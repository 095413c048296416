//! The stacks that a thread's compiled code and its signal handlers run on. Below each is a guard page.

use std::io;
use std::mem::MaybeUninit;
use std::ops::Range;

use memmap2::{Advice, MmapMut, MmapOptions, UncheckedAdvice};
use sidle_abi::WORD;
use sidle_abi::artifact::PAGE;
use sidle_abi::convention::STACK_RESERVE;

/// Room for a million frames of 256 bytes. Only the pages that are touched cost memory.
pub const DEFAULT_BYTES: usize = 256 << 20;

/// Below this much of the stack's top, pages are huge: only deep recursion gets there, and then it wants many.
const SHALLOW_BYTES: usize = 1 << 20;

/// Where address space is limited, a further thread's stack takes at most this share of it.
const ADDRESS_SPACE_SHARE: usize = 128;

/// Starting a thread aborts the process if address space runs out halfway. This is more than it takes, with the
/// arena that the C library may give it.
const HEADROOM_BYTES: usize = 160 << 20;

/// What Rust gives a thread.
const LEAST_NATIVE_BYTES: usize = 2 << 20;

/// How far below its stack a C function may reach with its first access.
const LARGE_FRAME_BYTES: usize = 1 << 20;

const GUARD_BYTES: usize = 4096;

/// From Linux 6.13: makes pages fault without splitting their mapping.
const MADV_GUARD_INSTALL: libc::c_int = 102;

/// Linux allows a process 65,530 mappings by default. A thread takes five, or six if the guard here is one.
const MAX_THREADS: usize = 12_000;
const MAX_THREADS_WITH_MAPPED_GUARDS: usize = 10_000;

/// Room for the largest state that a processor saves, and for a host's handler.
const SIGNAL_STACK_BYTES: usize = 64 << 10;

pub struct Stack(MmapMut);

impl Stack {
    pub fn for_main_thread(bytes: Option<usize>) -> io::Result<Stack> {
        let share = sidle_gc::largest_default_stack();
        let stack = Stack::new(bytes.unwrap_or(DEFAULT_BYTES.min(share)))?;
        stack.map_guard()?;
        // Only advice: a kernel without huge pages refuses it.
        _ = stack.0.advise_range(Advice::HugePage, 0, stack.0.len().saturating_sub(SHALLOW_BYTES));
        Ok(stack)
    }

    /// Also gives the most threads that there may be with such stacks.
    pub fn for_further_thread(bytes: Option<usize>) -> io::Result<(Stack, usize)> {
        let _headroom = Stack::new(HEADROOM_BYTES.min(sidle_gc::largest_default_stack() / 2))?;
        let share = sidle_gc::address_space_limit() / ADDRESS_SPACE_SHARE;
        let stack = Stack::new(bytes.unwrap_or(DEFAULT_BYTES.min(share)))?;
        // SAFETY: the page is the stack's own, and holds nothing.
        match unsafe { libc::madvise(stack.0.as_ptr() as *mut _, GUARD_BYTES, MADV_GUARD_INSTALL) } {
            0 => Ok((stack, MAX_THREADS)),
            _ => stack.map_guard().map(|()| (stack, MAX_THREADS_WITH_MAPPED_GUARDS)),
        }
    }

    fn map_guard(&self) -> io::Result<()> {
        // SAFETY: the page is the stack's own, and holds nothing.
        match unsafe { libc::mprotect(self.0.as_ptr() as *mut _, GUARD_BYTES, libc::PROT_NONE) } {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        }
    }

    fn new(bytes: usize) -> io::Result<Stack> {
        let bytes = bytes.saturating_add(STACK_RESERVE + GUARD_BYTES) / WORD * WORD;
        MmapOptions::new().len(bytes).stack().no_reserve_swap().map_anon().map(Stack)
    }

    /// Gives back the memory that deep recursion took.
    pub fn release(&mut self) {
        // SAFETY: no frame is on a stack that is borrowed mutably.
        _ = unsafe { self.0.unchecked_advise(UncheckedAdvice::DontNeed) };
    }

    pub fn addresses(&self) -> Range<usize> {
        self.0.as_ptr() as usize + GUARD_BYTES..self.0.as_ptr() as usize + self.0.len()
    }
}

/// A stack pointer below this is an overflow.
pub fn limit(stack: &Range<usize>) -> usize {
    stack.start + STACK_RESERVE
}

/// Whether a fault at this address is an overflow of the stack. LLVM's code makes no check but its polls.
pub fn is_guard(stack: &Range<usize>, address: usize) -> bool {
    (stack.start.saturating_sub(GUARD_BYTES)..stack.start).contains(&address)
}

/// Sees to it that this thread has a stack for signals, since that of compiled code may be all but used up. Rust's
/// standard library gives its own threads one, but only in a program that it started.
#[inline]
pub fn provide_signal_stack() {
    _ = OWN_SIGNAL_STACK.try_with(|_| ());
}

/// Whether this thread, which has run compiled code, has begun to destroy its thread-local data.
pub fn is_thread_ending() -> bool {
    OWN_SIGNAL_STACK.try_with(|_| ()).is_err()
}

thread_local! {
    static OWN_SIGNAL_STACK: Option<SignalStack> = SignalStack::install();
}

struct SignalStack(Stack);

fn signal_stack() -> libc::stack_t {
    let mut current = libc::stack_t { ss_sp: std::ptr::null_mut(), ss_flags: 0, ss_size: 0 };
    // SAFETY: this only reads the setting.
    unsafe { libc::sigaltstack(std::ptr::null(), &mut current) };
    current
}

impl SignalStack {
    /// `None` if the thread has one, or there is no memory for one.
    fn install() -> Option<SignalStack> {
        if signal_stack().ss_flags & libc::SS_DISABLE == 0 {
            return None;
        }
        let stack = Stack::new(SIGNAL_STACK_BYTES).ok()?;
        stack.map_guard().ok()?;
        let addresses = stack.addresses();
        let setting = libc::stack_t { ss_sp: addresses.start as *mut _, ss_flags: 0, ss_size: addresses.len() };
        // SAFETY: the memory stays mapped until the setting is undone.
        (unsafe { libc::sigaltstack(&setting, std::ptr::null_mut()) } == 0).then_some(SignalStack(stack))
    }
}

impl Drop for SignalStack {
    fn drop(&mut self) {
        let current = signal_stack();
        if current.ss_sp as usize == self.0.addresses().start {
            // SAFETY: disabling a signal stack hands the kernel no memory, and no handler is running on it.
            unsafe {
                libc::sigaltstack(&libc::stack_t { ss_flags: libc::SS_DISABLE, ..current }, std::ptr::null_mut())
            };
        }
    }
}

/// How much of this thread's native stack is free. A coroutine's stack has no known end, and counts as large.
#[inline]
pub fn native_bytes_left() -> usize {
    let local = 0;
    (&raw const local as usize).wrapping_sub(LOWEST_NATIVE.with(|&lowest| lowest))
}

/// Whether a fault at this address is an overflow of this thread's native stack.
pub fn is_just_below_native(address: usize) -> bool {
    LOWEST_NATIVE.with(|&lowest| lowest).wrapping_sub(address) <= LARGE_FRAME_BYTES
}

/// What a C function gets natively: the limit on the main thread's stack, which is also the default of other threads.
pub fn native_bytes_for_c() -> usize {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: this only fills in the limit.
    unsafe { libc::getrlimit(libc::RLIMIT_STACK, &mut limit) };
    (limit.rlim_cur as usize).clamp(LEAST_NATIVE_BYTES, DEFAULT_BYTES)
}

thread_local! {
    static LOWEST_NATIVE: usize = lowest_of_first_thread().unwrap_or_else(lowest_native_address);
}

/// For the process's first thread, the C library would read all of `/proc/self/maps`. That stack ends with the
/// executable's name and a null pointer, and grows down as far as its limit, where the kernel puts no other.
fn lowest_of_first_thread() -> Option<usize> {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the name is null or a string that lasts, and the limit is only filled in.
    let top = unsafe {
        let name = libc::getauxval(libc::AT_EXECFN) as *const libc::c_char;
        if name.is_null() || libc::gettid() != libc::getpid() || libc::getrlimit(libc::RLIMIT_STACK, &mut limit) != 0 {
            return None;
        }
        (name as usize + libc::strlen(name)).next_multiple_of(PAGE)
    };
    let lowest = top.checked_sub(limit.rlim_cur as usize)?;
    (lowest..top).contains(&(&raw const limit as usize)).then_some(lowest)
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::signals::{self, Access, first_inaccessible};

    #[track_caller]
    fn assert_guarded(stack: Range<usize>) {
        signals::install();
        assert_eq!(first_inaccessible(stack.clone(), Access::Write), None);
        assert_eq!(first_inaccessible(stack.start - 1..stack.start, Access::Read), Some(stack.start - 1));
    }

    #[test]
    fn each_kind_of_stack_has_a_guard_page_that_stays() {
        for mut stack in [Stack::for_main_thread(Some(8192)).unwrap(), Stack::for_further_thread(Some(8192)).unwrap().0]
        {
            assert_guarded(stack.addresses());
            stack.release();
            assert_guarded(stack.addresses());
        }
    }

    #[test]
    fn a_thread_without_a_signal_stack_gets_a_guarded_one() {
        let on_bare_thread = || {
            let none = libc::stack_t { ss_flags: libc::SS_DISABLE, ..signal_stack() };
            // SAFETY: disabling a signal stack hands the kernel no memory, and no handler is running on it.
            unsafe { libc::sigaltstack(&none, std::ptr::null_mut()) };
            provide_signal_stack();
            let given = signal_stack();
            assert!(given.ss_size >= SIGNAL_STACK_BYTES);
            assert_guarded(given.ss_sp as usize..given.ss_sp as usize + given.ss_size);
        };
        std::thread::spawn(on_bare_thread).join().unwrap();
    }
}
