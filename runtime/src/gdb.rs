//! Tells a debugger of loaded code, as "JIT Compilation Interface" in gdb's manual describes.
//!
//! The debugger reads a list of ELF objects that the process keeps, and has a breakpoint on a function that is called
//! after each change.

use std::arch::global_asm;
use std::env;
use std::ptr::{self, NonNull};

use parking_lot::Mutex;
use sidle_vm::Unit;

// Both are weak, since another JIT in the process may define them too.
global_asm!(
    ".pushsection .text.__jit_debug_register_code, \"ax\"",
    ".weak __jit_debug_register_code",
    ".type __jit_debug_register_code, @function",
    "__jit_debug_register_code: ret",
    ".size __jit_debug_register_code, 1",
    ".popsection",
    ".pushsection .data.__jit_debug_descriptor, \"aw\"",
    ".balign 8",
    ".weak __jit_debug_descriptor",
    ".type __jit_debug_descriptor, @object",
    "__jit_debug_descriptor: .long 1, 0; .quad 0, 0",
    ".size __jit_debug_descriptor, 24",
    ".popsection",
);

unsafe extern "C" {
    static mut __jit_debug_descriptor: Descriptor;
    fn __jit_debug_register_code();
}

const REGISTER: u32 = 1;
const UNREGISTER: u32 = 2;

/// Held while the list changes.
static LIST: Mutex<()> = Mutex::new(());

#[repr(C)]
struct Descriptor {
    version: u32,
    action: u32,
    changed: *mut Entry,
    first: *mut Entry,
}

#[repr(C)]
struct Entry {
    next: *mut Entry,
    previous: *mut Entry,
    object: *const u8,
    bytes: u64,
}

/// A debugger knows the unit until this is dropped, even one that is attached later.
pub struct Registration(Option<Listed>);

/// An object, for as long as it is in the list.
struct Listed {
    entry: NonNull<Entry>,
    _object: Vec<u8>,
}

// SAFETY: the entry is touched only under the lock.
unsafe impl Send for Listed {}

impl Registration {
    pub fn new(unit: &Unit) -> Registration {
        let folder = env::current_dir().unwrap_or_default();
        Registration(Some(Listed::new(sidle_elf::for_debugger(&unit.artifact, unit.address_of(0) as u64, &folder))))
    }
}

impl Drop for Registration {
    /// gdb takes its breakpoints out of code that is gone only when it is told of another object. Otherwise it would miss
    /// them in later code at the same address, or write the old bytes over that.
    fn drop(&mut self) {
        self.0 = None;
        drop(Listed::new(sidle_elf::blank()));
    }
}

impl Listed {
    fn new(object: Vec<u8>) -> Listed {
        let (none, bytes) = (ptr::null_mut(), object.len() as u64);
        let entry =
            NonNull::from(Box::leak(Box::new(Entry { next: none, previous: none, object: object.as_ptr(), bytes })));
        let _lock = LIST.lock();
        // SAFETY: the lock is held, and each entry of the list is alive.
        unsafe {
            let next = ptr::replace(&raw mut __jit_debug_descriptor.first, entry.as_ptr());
            (*entry.as_ptr()).next = next;
            next.as_mut().into_iter().for_each(|next| next.previous = entry.as_ptr());
            announce(REGISTER, entry);
        }
        Listed { entry, _object: object }
    }
}

impl Drop for Listed {
    fn drop(&mut self) {
        let _lock = LIST.lock();
        // SAFETY: the lock is held, and each entry of the list is alive. This one is a box, which nothing else frees.
        unsafe {
            let Entry { next, previous, .. } = *self.entry.as_ptr();
            match previous.as_mut() {
                Some(previous) => previous.next = next,
                None => __jit_debug_descriptor.first = next,
            }
            next.as_mut().into_iter().for_each(|next| next.previous = previous);
            announce(UNREGISTER, self.entry);
            drop(Box::from_raw(self.entry.as_ptr()));
        }
    }
}

/// # Safety
/// The lock is held.
unsafe fn announce(action: u32, entry: NonNull<Entry>) {
    // SAFETY: nothing else is using the descriptor, and the function does nothing.
    unsafe {
        (__jit_debug_descriptor.action, __jit_debug_descriptor.changed) = (action, entry.as_ptr());
        __jit_debug_register_code();
    }
}
