//! Each function of `sidle.h`, but those of exceptions.

use std::ffi::c_void;
use std::{slice, thread};

use sidle_abi::builtins::{self, Effect};
use sidle_abi::{BarrierSpec, Header, Shape};
use sidle_gc::Collector;
use sidle_vm::Stop;
use sidle_vm::builtins::Word;
use sidle_vm::foreign::Guest;

use super::threads::{self, call, stop};
use super::{Link, export, walk};

/// By their numbers in `enum sidle_barrier`.
const BARRIERS: [BarrierSpec; 2] = [BarrierSpec::None, BarrierSpec::Generational];

type Int = Word;
type Ref = Word;
type Ptr = Word;
type Float = f64;
type Void = ();

fn safepoint<T>(link: Link, work: impl FnOnce(&mut Guest) -> Result<T, Stop>) -> T {
    call(link, false, work)
}

fn leaf<T>(link: Link, work: impl FnOnce(&mut Guest) -> Result<T, Stop>) -> T {
    call(link, true, work)
}

fn trap(link: Link, message: &str) -> ! {
    stop(link, Stop::Trap(message.into()))
}

/// One that may be declared a leaf never collects, since its call may have no stack map.
fn builtin(link: Link, row: Row, arguments: &[Word]) -> Word {
    let row = row as usize;
    call(link, builtins::BUILTINS[row].effect != Effect::Safepoint, |guest| guest.builtin(row, arguments))
}

macro_rules! export_builtins {
    ($($effect:ident $name:ident($($parameter:ident: $kind:ident),*) -> $result:ident, $meaning:literal;)*) => {
        #[allow(non_camel_case_types, dead_code, reason = "each has the name of its row, and two need none")]
        enum Row { $($name),* }
        $(export_builtins!(@one $name($($parameter: $kind),*) -> $result);)*
    };
    // These two enter code or leave it, which here they must do in C's way.
    (@one throw $($rest:tt)*) => {};
    (@one spawn $($rest:tt)*) => {};
    (@one $name:ident($($parameter:ident: $kind:ident),*) -> $result:ident) => {
        export! {
            fn $name(link: Link $(, $parameter: $kind)*) -> $result {
                export_builtins!(@to $result builtin(link, Row::$name, &[$(export_builtins!(@from $kind $parameter)),*]))
            }
        }
    };
    (@from Float $value:ident) => { $value.to_bits() };
    (@from $kind:ident $value:ident) => { $value };
    (@to Float $word:expr) => { f64::from_bits($word) };
    (@to Void $word:expr) => { _ = $word };
    (@to $kind:ident $word:expr) => { $word };
}

sidle_abi::with_builtins!(export_builtins);

fn header(link: Link, object: Ref) -> Header {
    leaf(link, |guest| guest.header(object)).unwrap_or_else(|| trap(link, "null or an immediate has no header"))
}

export! {
    fn start(link: Link, barrier: u32) {
        let barrier = BARRIERS.get(barrier as usize);
        let Some(&collector) = Collector::ALL.iter().find(|it| Some(&it.barrier_spec()) == barrier) else {
            trap(link, "`sidle_start` was given no `enum sidle_barrier`")
        };
        if !threads::start(collector) {
            trap(link, "`sidle_start` must be the process's first call of the runtime")
        }
        leaf(link, |_| Ok(()))
    }

    fn attach(link: Link) {
        leaf(link, |_| Ok(()))
    }

    fn detach(link: Link) {
        leaf(link, |_| Ok(()));
        if walk::has_roots(link) {
            trap(link, "`sidle_detach` was called by code that still has references; use `sidle_blocking`")
        }
        threads::detach()
    }

    fn blocking(link: Link, work: extern "C" fn(*mut c_void) -> *mut c_void, argument: *mut c_void) -> *mut c_void {
        threads::outside(link, || work(argument))
    }

    fn spawn(link: Link, closure: Ref) {
        let entry = leaf(link, |guest| guest.first_word(closure));
        // SAFETY: the program has made that word the address of such a function.
        let Some(entry) = (unsafe { std::mem::transmute::<Word, Option<extern "C" fn(Ref)>>(entry) }) else {
            trap(link, "a thread must start at a function of one reference")
        };
        let handle = builtin(link, Row::handle_new, &[closure]);
        // SAFETY: the functions are those above.
        let work = move || unsafe {
            let closure = sidle_handle_get(handle);
            sidle_handle_free(handle);
            entry(closure);
        };
        let started = thread::Builder::new().stack_size(sidle_vm::native_bytes_for_c()).spawn(work);
        _ = started.map_err(|error| stop(link, Stop::cannot_start_thread(error)));
    }

    fn poll(link: Link) {
        safepoint(link, Guest::poll)
    }

    fn alloc(link: Link, refs: Int, bytes: Int) -> Ref {
        safepoint(link, |guest| guest.allocate_object(refs, bytes))
    }

    fn alloc_tagged(link: Link, tag: Int, refs: Int, bytes: Int) -> Ref {
        safepoint(link, |guest| guest.allocate_tagged(tag, refs, bytes))
    }

    fn alloc_refs(link: Link, length: Int) -> Ref {
        safepoint(link, |guest| guest.allocate_array(Shape::References, length))
    }

    fn alloc_words(link: Link, length: Int) -> Ref {
        safepoint(link, |guest| guest.allocate_array(Shape::Words, length))
    }

    fn alloc_bytes(link: Link, length: Int) -> Ref {
        safepoint(link, |guest| guest.allocate_array(Shape::Bytes, length))
    }

    fn alloc_bytes_unzeroed(link: Link, length: Int) -> Ref {
        safepoint(link, |guest| guest.allocate_array(Shape::Bytes, length))
    }

    fn alloc_layout(link: Link, layout: Ptr, length: Int) -> Ref {
        safepoint(link, |guest| guest.allocate_laid_out(layout, length))
    }

    fn new_string(link: Link, bytes: *const u8, length: usize) -> Ref {
        if length > sidle_abi::MAX_LENGTH {
            return safepoint(link, |guest| guest.allocate_array(Shape::Bytes, length as Int));
        }
        // SAFETY: the program has so many bytes there.
        safepoint(link, |guest| guest.new_string(if length == 0 { &[] } else { unsafe { slice::from_raw_parts(bytes, length) } }))
    }

    fn layout(link: Link, value: Ref) -> Ptr {
        leaf(link, |guest| Ok(guest.header(value)?.map_or(0, |header| guest.layout(header))))
    }

    fn length(link: Link, array: Ref) -> Int {
        header(link, array).length() as Int
    }

    fn tag(link: Link, object: Ref) -> Int {
        header(link, object).tag().into()
    }

    fn keep_alive(_: Link, _: Ref) {}

    fn store(link: Link, slot: usize, value: Ref) {
        // SAFETY: the header asks this of the program.
        leaf(link, |guest| unsafe { guest.store(slot, value) })
    }

    fn copy(link: Link, object: Ref, to: usize, from: usize, bytes: usize) {
        // SAFETY: the header asks this of the program.
        leaf(link, |guest| unsafe { guest.copy(object, to, from, bytes) })
    }

    fn add_roots(link: Link, first: usize, count: usize) {
        // SAFETY: the header asks this of the program.
        leaf(link, |guest| unsafe { guest.set_roots(first, count, true) })
    }

    fn remove_roots(link: Link, first: usize, count: usize) {
        // SAFETY: this makes no root.
        leaf(link, |guest| unsafe { guest.set_roots(first, count, false) })
    }
}

/// LLVM's rewrite makes calls of these from the element-atomic copies, with a base and an offset for each side.
macro_rules! export_copies {
    ($($name:literal)*) => { $(export_copies!($name: 1 2 4 8 16);)* };
    ($name:literal: $($element:literal)*) => {
        $(const _: () = {
            #[unsafe(export_name = concat!("__llvm_", $name, "_element_unordered_atomic_safepoint_", $element))]
            unsafe extern "C" fn copy(to: Ref, to_offset: Int, from: Ref, from_offset: Int, bytes: Int) {
                // SAFETY: the intrinsic asks as much of the program as `sidle_copy` does.
                unsafe { sidle_copy(to, to.wrapping_add(to_offset), from.wrapping_add(from_offset), bytes) }
            }
        };)*
    };
}

export_copies!("memcpy" "memmove");

unsafe extern "C" {
    fn sidle_copy(object: Ref, to: Ptr, from: Ptr, bytes: Int);
    fn sidle_handle_get(handle: Ptr) -> Ref;
    fn sidle_handle_free(handle: Ptr);
}
