//! One thread of a running program: its stack, its mutator, and why it stopped.

use std::ops::Range;
use std::sync::Arc;

use sidle_abi::{Header, MAX_LENGTH, Shape, ThreadContext};
use sidle_gc::Mutator;
use sidle_ir::Symbol;
use sidle_jit::ThreadLocals;

use super::crew::{CallResult, Crew};
use super::host_calls::Waiting;
use super::signals::{self, Signal};
use super::{Runtime, Stopped, stack};
use crate::backtrace::Backtrace;
use crate::builtins::{CallBack, Machine, Word};
use crate::stop::Stop;

pub struct Thread<'scope, 'env> {
    pub runtime: &'env Runtime,
    pub(super) crew: Crew<'scope, 'env>,
    pub mutator: Mutator,
    /// Whoever made the thread keeps this mapped, and to the thread alone.
    pub(super) stack: Range<usize>,
    /// In a call from a host function, the frames that led to it.
    pub(super) outer: Option<Arc<Waiting>>,
    pub(super) call_back: CallBack,
    stop: Option<Stop>,
}

impl<'scope, 'env> Thread<'scope, 'env> {
    pub(super) fn attach(crew: Crew<'scope, 'env>, stack: Range<usize>) -> Self {
        Thread::new(crew, Mutator::attach(&crew.runtime.heap, stack::limit(&stack)), stack)
    }

    /// No object moves until the new thread reaches a safepoint.
    pub(super) fn fork(&self, stack: Range<usize>) -> Self {
        Thread::new(self.crew, self.mutator.fork(stack::limit(&stack)), stack)
    }

    pub(super) fn new(crew: Crew<'scope, 'env>, mutator: Mutator, stack: Range<usize>) -> Self {
        let thread = Thread {
            runtime: crew.runtime,
            crew,
            mutator,
            stack,
            outer: None,
            call_back: CallBack::default(),
            stop: None,
        };
        thread.forget_frames();
        thread
    }

    /// The caller keeps them for as long as the thread runs.
    pub(super) fn use_thread_locals(&self, thread_locals: Option<&ThreadLocals>) {
        self.mutator.context().thread_locals.set(thread_locals.map_or(0, |locals| locals.start));
    }

    /// Outside a call, a collection finds no frames.
    fn forget_frames(&self) {
        static NO_RETURN_ADDRESS: usize = 0;
        self.mutator.context().exit_stack.set(&raw const NO_RETURN_ADDRESS as usize);
    }

    pub fn call(&mut self, function: Symbol, arguments: &[Word]) -> CallResult {
        let (code, stack) = (self.runtime.code(), self.stack.clone());
        let context: *const ThreadContext = self.mutator.context();
        // SAFETY: the context lives as long as the mutator, which outlives this call.
        let context = unsafe { &*context };
        context.unwinding.set(0);
        context.owner.set(std::ptr::from_mut(self) as usize);
        // SAFETY: the context was made for this stack, and `Runtime::new` asks for the right host. Source programs
        // have no undefined behaviour; IR is trusted as C is.
        let (results, signal) =
            signals::catching(code, context, &stack, || unsafe { code.call(context, stack.end, function, arguments) });
        let result = results.ok_or_else(|| self.stopped(signal));
        self.forget_frames();
        result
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
        self.mutator.context().unwinding.set(1);
    }

    /// Whether the call that left compiled code is a statepoint, or a tail call that left no frame.
    pub fn is_at_statepoint(&self) -> bool {
        // SAFETY: this thread is in a host function, so `exit_stack` is current.
        unsafe { self.runtime.code().frames(self.mutator.context().exit_stack.get()) }
            .next()
            .is_none_or(|frame| !frame.map.leaf)
    }

    /// Unwinding leaves the stack as it was, so it can be walked afterwards.
    fn stopped(&mut self, signal: Option<Signal>) -> Stopped {
        let link = signal.map_or(self.mutator.context().exit_stack.get(), |signal| signal.link);
        let stop = signal.map(|signal| self.explain(signal)).or(self.stop.take()).expect("unwinding has a reason");
        let link = Some(link).filter(|link| self.stack.contains(link));
        let backtrace = match stop {
            Stop::Trap(_) | Stop::Fault(_) => self.backtrace_from(signal.and_then(|signal| signal.instruction), link),
            _ => Backtrace::default(),
        };
        Stopped { stop, backtrace }
    }

    /// Where the thread is, while compiled code is in a call to the runtime.
    pub fn backtrace(&self) -> Backtrace {
        self.backtrace_from(None, Some(self.mutator.context().exit_stack.get()))
    }

    fn backtrace_from(&self, instruction: Option<usize>, link: Option<usize>) -> Backtrace {
        let code = self.runtime.code();
        let outer = std::iter::successors(self.outer.as_deref(), |waiting| waiting.outer.as_deref());
        let links = link.into_iter().chain(outer.map(|waiting| waiting.link));
        // SAFETY: each link is where this thread left compiled code, and nothing has run above it since.
        let frames = links.flat_map(|link| unsafe { code.frames(link) });
        let calls: Vec<usize> = instruction.into_iter().chain(frames.map(|frame| frame.return_address - 1)).collect();
        Backtrace::new(&calls, |&address| code.source_frames(address))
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
        let too_long = |_| {
            Stop::Trap(format!(
                "out of memory: an array of {} elements is above the limit of {MAX_LENGTH}",
                length as i64
            ))
        };
        Ok(self.mutator.allocate(Header::array(shape, length.try_into().map_err(too_long)?))?)
    }
}
