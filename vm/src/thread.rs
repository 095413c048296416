//! One thread of a running program: its stack, its mutator, and why it stopped.

use std::ops::Range;
use std::sync::Arc;

use sidle_abi::builtins::Kind;
use sidle_abi::{Header, MAX_LENGTH, Shape, ThreadContext};
use sidle_gc::Mutator;

use crate::builtins::{CallBack, Machine, Word};
use crate::code::ThreadLocals;
use crate::second_stack::SecondStack;
use crate::signals::{self, Signal};
use crate::stack::{self, Stack};
use crate::stop::{Stop, Stopped};
use crate::thread_group::{CallResult, ThreadGroup};
use crate::{Runtime, backtrace};

pub type Work<'a> = dyn FnMut(&mut Thread<'_, '_>) -> CallResult + 'a;

pub struct Thread<'scope, 'env> {
    pub runtime: &'env Runtime,
    pub(super) group: ThreadGroup<'scope, 'env>,
    pub mutator: Mutator,
    /// Whoever made the thread keeps this mapped, and to the thread alone.
    pub(super) stack: Range<usize>,
    /// In a call from a host function, the frames that led to it.
    pub(super) outer: Option<Arc<OuterFrames>>,
    pub(super) call_back: CallBack,
    pub(super) second_stack: SecondStack,
    stop: Option<Stop>,
}

/// Compiled frames that wait for a host function.
pub(super) struct OuterFrames {
    /// Where the innermost one's return address is.
    pub link: usize,
    pub outer: Option<Arc<OuterFrames>>,
    pub depth: usize,
}

impl<'scope, 'env> Thread<'scope, 'env> {
    pub(super) fn attach(group: ThreadGroup<'scope, 'env>, stack: Range<usize>) -> Self {
        Thread::new(group, Mutator::attach(&group.runtime.heap, stack::limit(&stack)), stack)
    }

    pub(super) fn new(group: ThreadGroup<'scope, 'env>, mutator: Mutator, stack: Range<usize>) -> Self {
        let thread = Thread {
            runtime: group.runtime,
            group,
            mutator,
            stack,
            outer: None,
            call_back: CallBack::default(),
            second_stack: SecondStack::default(),
            stop: None,
        };
        thread.forget_frames();
        thread
    }

    pub(super) fn context(&self) -> &ThreadContext {
        // SAFETY: this crate sets only its own fields. The collector's are changed by compiled code, as the ABI says.
        unsafe { self.mutator.context() }
    }

    /// Whoever made the thread keeps them mapped for as long as it runs.
    pub(super) fn use_thread_locals(&self, thread_locals: Option<&ThreadLocals>) {
        self.context().thread_locals.set(thread_locals.map_or(0, |locals| locals.start));
    }

    /// Outside a call, a collection finds no frames.
    fn forget_frames(&self) {
        static NO_RETURN_ADDRESS: usize = 0;
        self.context().exit_stack.set(&raw const NO_RETURN_ADDRESS as usize);
    }

    /// `function` is a number, as [`Unit::first_function`](crate::Unit::first_function) is.
    pub fn call(&mut self, function: usize, arguments: &[Word]) -> CallResult {
        let (code, stack) = (self.runtime.code(), self.stack.clone());
        let context: *const ThreadContext = self.context();
        // SAFETY: the context lives as long as the mutator, which outlives this call.
        let context = unsafe { &*context };
        context.unwinding.set(0);
        context.owner.set(std::ptr::from_mut(self) as usize);
        // SAFETY: the context was made for this stack. Source programs have no undefined behaviour;
        // IR is trusted as C is.
        let (results, signal) =
            signals::catching(code, context, &stack, || unsafe { code.call(context, stack.end, function, arguments) });
        let result = results.ok_or_else(|| self.stopped(signal));
        self.release_dynamic_below(stack.end);
        self.forget_frames();
        result
    }

    /// Starts a thread that calls the function at `entry` with `closure`.
    pub(super) fn start_thread(&self, entry: usize, closure: Word) -> Result<(), Stop> {
        let (group, code, monitors) = (self.group, self.runtime.code(), &self.runtime.system.monitors);
        let (stack, most_threads) =
            Stack::for_further_thread(self.runtime.stack_bytes).map_err(Stop::cannot_start_thread)?;
        let function = code.function_starting_at(entry).filter(|(_, signature)| signature.parameters == [Kind::Ref]);
        let (function, _) =
            function.ok_or_else(|| Stop::Trap("a thread must start at a function of one reference".into()))?;
        let thread_locals = self.runtime.roots.new_thread_locals().map_err(Stop::cannot_start_thread)?;
        let number = monitors.thread_starts(most_threads)?;
        // No object moves until the forked mutator reaches a safepoint, so `closure` stays valid.
        let mut child = Thread::new(group, self.mutator.fork(stack::limit(&stack.addresses())), stack.addresses());
        child.use_thread_locals(thread_locals.as_deref());
        let started = std::thread::Builder::new().spawn_scoped(group.scope, move || {
            if let result @ Err(_) = child.call(function, &[closure]) {
                group.end(number, result);
            }
            drop((child, stack, thread_locals));
            monitors.thread_ends();
        });
        started.map(drop).inspect_err(|_| monitors.thread_ends()).map_err(Stop::cannot_start_thread)
    }

    /// The thread that compiled code with this context runs on.
    ///
    /// # Safety
    /// Only for a host function that compiled code has called, and only until that function returns.
    pub unsafe fn of(context: &ThreadContext) -> &'scope mut Self {
        // SAFETY: `call` set the owner, and does not touch the thread until compiled code is done.
        unsafe { &mut *(context.owner.get() as *mut Self) }
    }

    /// Makes compiled code unwind when the current host function returns.
    pub fn stop(&mut self, stop: Stop) {
        self.stop = Some(stop);
        self.context().unwinding.set(1);
    }

    /// Whether the call that left compiled code is a statepoint, or a tail call that left no frame.
    pub fn is_at_statepoint(&self) -> bool {
        // SAFETY: this thread is in a host function, so `exit_stack` is current.
        unsafe { self.runtime.code().frames(self.context().exit_stack.get()) }
            .next()
            .is_none_or(|frame| !frame.map.leaf)
    }

    /// Unwinding leaves the stack as it was, so it can be walked afterwards.
    fn stopped(&mut self, signal: Option<Signal>) -> Stopped {
        let link = signal.map_or(self.context().exit_stack.get(), |signal| signal.link);
        let stop = signal.map(|signal| self.explain(signal)).or(self.stop.take()).expect("unwinding has a reason");
        let link = Some(link).filter(|link| self.stack.contains(link));
        let backtrace = match stop {
            Stop::Trap(_) | Stop::Fault(_) => self.backtrace_from(signal.and_then(|signal| signal.instruction), link),
            _ => String::new(),
        };
        Stopped { stop, backtrace }
    }

    /// Where the thread is, while compiled code is in a call to the runtime.
    pub fn backtrace(&self) -> String {
        self.backtrace_from(None, Some(self.context().exit_stack.get()))
    }

    fn backtrace_from(&self, instruction: Option<usize>, link: Option<usize>) -> String {
        let code = self.runtime.code();
        let outer = std::iter::successors(self.outer.as_deref(), |frames| frames.outer.as_deref());
        let links = link.into_iter().chain(outer.map(|frames| frames.link));
        // SAFETY: each link is where this thread left compiled code, and nothing has run above it since.
        let frames = links.flat_map(|link| unsafe { code.frames(link) });
        let calls: Vec<usize> = instruction.into_iter().chain(frames.map(|frame| frame.return_address - 1)).collect();
        backtrace::of_calls(&calls, |&address| code.source_frames(address))
    }

    fn explain(&self, signal: Signal) -> Stop {
        match signal.number {
            libc::SIGFPE => Stop::Trap("division by zero, or of the least integer by -1".into()),
            libc::SIGILL => Stop::Trap("the program reached `unreachable` or `@llvm.trap`".into()),
            _ => self.invalid_access(signal.address),
        }
    }

    #[cold]
    pub(super) fn invalid_access(&self, address: usize) -> Stop {
        // A derived pointer that missed one move is shifted by the later ones, perhaps right out of the heap.
        match self.runtime.under_stress && address >= sidle_abi::FIRST_OBJECT_ADDRESS {
            true => self.stale_pointer(address),
            false => Stop::Trap(format!("invalid memory access at {address:#x}")),
        }
    }

    pub(super) fn stale_pointer(&self, address: usize) -> Stop {
        let when = format!("after collection {}", self.collections());
        Stop::Fault(format!("a stale pointer was used {when}: {address:#x} is vacated memory, or none of the heap's"))
    }

    pub fn allocate_array(&mut self, shape: Shape, length: usize) -> Result<usize, Stop> {
        Ok(self.mutator.allocate(Header::array(shape, array_length(length)?))?.0)
    }
}

pub(super) fn array_length(length: usize) -> Result<u32, Stop> {
    let message =
        || format!("out of memory: an array of {} elements is above the limit of {MAX_LENGTH}", length as i64);
    length.try_into().map_err(|_| Stop::Trap(message()))
}
