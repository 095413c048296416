//! Callbacks on a thread that is not running the program: one that C made, or one that is in a host function.
//!
//! Such a *visitor* joins the running call for as long as its callback lasts. Between its visits it keeps its stack, its
//! `thread_local` globals and its mutator, which waits outside.

use std::arch::naked_asm;
use std::cell::Cell;
use std::ffi::c_void;
use std::sync::{Arc, OnceLock};

use sidle_gc::Mutator;

use super::callbacks::{NATIVE_RESERVE, Request};
use super::door::{Admission, Door};
use super::{KeptErrno, exits, stdio};
use crate::code::ThreadLocals;
use crate::stack::{self, Stack};
use crate::stop::{Stop, Stopped};
use crate::thread::Thread;
use crate::thread_group::ThreadGroup;
use crate::{MainThread, Runtime, signals};

pub(super) struct Lodging {
    /// It is lost when the thread's function is left by `pthread_exit`, but destructors may yet call back.
    seat: Option<(Mutator, Stack)>,
    thread_locals: Option<Arc<ThreadLocals>>,
}

thread_local! {
    static IS_VISITING: Cell<bool> = const { Cell::new(false) };
    /// The start of the stack that the innermost visit runs on.
    static VISITING_ON: Cell<usize> = const { Cell::new(0) };
    /// What the program has given `pthread_exit`.
    static EXIT_VALUE: Cell<Option<usize>> = const { Cell::new(None) };
}

/// Answers the request. If the program stops meanwhile, C cannot be given a result, so its thread ends.
#[cold]
pub(super) fn visit(request: Request) {
    let is_in_host = signals::is_in_host_function();
    let errno = KeptErrno::new();
    let door = Door::of(request.function).expect("C called a function of a runtime that has been dropped");
    if let Some(runtime) = door.left_to_this_thread().filter(|_| !is_in_host && !stdio::is_flushing_all()) {
        return call_after_the_end(runtime, request);
    }
    let Some(admission) = door.admit(!is_in_host) else {
        let is_expected = is_in_host || door.is_shut() || stack::is_thread_ending() || stdio::is_flushing_all();
        assert!(is_expected, "C called a function of a runtime that is not running");
        return request.give_zero();
    };
    let was_visiting = IS_VISITING.replace(!is_in_host);
    let has_returned = stay(&door, admission, request, errno);
    IS_VISITING.set(was_visiting);
    drop(door);
    match has_returned {
        true => {}
        // The host function's frames are in the way. The program ends when it returns.
        false if is_in_host => request.give_zero(),
        // SAFETY: this frame holds nothing to drop, and its callers are C's.
        false => unsafe {
            match EXIT_VALUE.take() {
                Some(value) => end_thread(value),
                // As at the end of a process, no cleanup runs. A thread that joins this one is still woken.
                None => _ = libc::syscall(libc::SYS_exit, 0),
            }
        },
    }
}

/// C is ending the process, so nobody is there to be told of a failure.
fn call_after_the_end(runtime: &Runtime, request: Request) {
    let main_thread = MainThread::new(runtime).map_err(|error| Stop::cannot_start_thread(error).into());
    let result = main_thread.and_then(|mut main_thread| {
        runtime.enter(&mut main_thread, &mut |thread| {
            thread.enter(|context, stack_top| request.run(context, stack_top)).map(|()| Vec::new())
        })
    });
    if result.is_err() {
        exits::end_process(&result);
    }
}

pub(super) fn is_visitor(thread: &Thread<'_, '_>) -> bool {
    VISITING_ON.get() == thread.stack.start
}

/// Returns whether the callback has. It starts with the `errno` that C had, and leaves its own.
fn stay(door: &Door, Admission { group, number, ticket }: Admission, request: Request, errno: KeptErrno) -> bool {
    let (resident, mut errno) = (door.reside(), Some(errno));
    let result =
        door.take_lodging().map_or_else(|| Lodging::new(group), Ok).map_err(Stopped::from).and_then(|lodging| {
            let Lodging { seat, thread_locals } = lodging;
            let (mutator, stack) = seat.map_or_else(|| new_seat(group), Ok)?;
            let mut thread = Thread::new(group, mutator, stack.addresses());
            thread.use_thread_locals(thread_locals.as_deref());
            thread.cross(false)?;
            if stack::native_bytes_left() < NATIVE_RESERVE {
                return Err(Stop::Trap("stack overflow: C's thread has too little stack to call back".into()).into());
            }
            stack::provide_signal_stack();
            drop(errno.take());
            let outer = VISITING_ON.replace(thread.stack.start);
            let result = thread.enter(|context, stack_top| request.run(context, stack_top));
            VISITING_ON.set(outer);
            if EXIT_VALUE.get().is_some() {
                door.keep_thread_locals(thread_locals.clone());
            }
            result?;
            errno = Some(KeptErrno::new());
            // If the program has ended meanwhile, C still gets its result.
            if thread.cross(true).is_ok() {
                door.keep_lodging(Lodging { seat: Some((thread.mutator, stack)), thread_locals });
            }
            Ok(())
        });
    drop(resident);
    let has_returned = result.is_ok();
    if let (Err(stopped), None) = (result, EXIT_VALUE.get()) {
        group.end(number, Err(stopped));
    }
    group.runtime.system.monitors.thread_ends();
    drop(ticket);
    has_returned
}

impl Lodging {
    fn new(group: ThreadGroup<'_, '_>) -> Result<Lodging, Stop> {
        let thread_locals = group.runtime.roots.new_thread_locals().map_err(Stop::cannot_start_thread)?;
        leave_with_thread(1);
        Ok(Lodging { seat: None, thread_locals })
    }
}

fn new_seat(group: ThreadGroup<'_, '_>) -> Result<(Mutator, Stack), Stop> {
    let (stack, _) = Stack::for_further_thread(group.runtime.stack_bytes).map_err(Stop::cannot_start_thread)?;
    signals::unblock();
    Ok((Thread::attach(group, stack.addresses()).mutator, stack))
}

impl Door {
    /// For a thread whose function has ended, and whose destructors C has yet to call.
    pub(crate) fn keep_thread_locals(&self, thread_locals: Option<Arc<ThreadLocals>>) {
        if thread_locals.is_some() {
            self.keep_lodging(Lodging { seat: None, thread_locals });
            leave_with_thread(1);
        }
    }
}

/// Has this thread's lodgings dropped when it ends. That waits a round, since the program's own keys may have destructors.
fn leave_with_thread(round: usize) {
    static KEY: OnceLock<Option<libc::pthread_key_t>> = OnceLock::new();
    extern "C" fn ends(round: *mut c_void) {
        match round as usize {
            1 => leave_with_thread(2),
            _ => Door::all().iter().for_each(|door| drop(door.take_lodging())),
        }
    }
    let mut key = 0;
    // SAFETY: the key is used only once it is made, and its values are only numbers.
    unsafe {
        let key = KEY.get_or_init(|| (libc::pthread_key_create(&mut key, Some(ends)) == 0).then_some(key));
        key.iter().for_each(|&key| _ = libc::pthread_setspecific(key, round as *const c_void));
    }
}

/// What `pthread_exit` stops the thread with.
pub(super) fn exit_thread(value: usize) -> Stop {
    if !IS_VISITING.get() {
        return Stop::Trap("`pthread_exit` can end only a thread that C made; return from the function instead".into());
    }
    EXIT_VALUE.set(Some(value));
    Stop::Ended
}

/// The null return address keeps `pthread_exit` from unwinding this crate's frames. It jumps to the thread's start instead.
#[unsafe(naked)]
pub(super) unsafe extern "C" fn end_thread(_value: usize) -> ! {
    naked_asm!("mov qword ptr [rsp], 0", "jmp [rip + {}@GOTPCREL]", sym libc::pthread_exit)
}
