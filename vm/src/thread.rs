//! One thread of a running program: its stack, its mutator, and why it stopped.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use sidle_abi::builtins::Kind;
use sidle_abi::crossing::{C_ENTRY_BYTES, LEAF_TAG};
use sidle_abi::{Header, MAX_LENGTH, Shape, ThreadContext};
use sidle_gc::{Address, Mutator};

use crate::builtins::{CallBack, Machine, Word};
use crate::c::{KeptErrno, stdio};
use crate::code::{ThreadLocals, Words};
use crate::second_stack::SecondStack;
use crate::signals::{self, Signal};
use crate::stack::{self, Stack};
use crate::stop::{Stop, Stopped};
use crate::thread_group::{CallResult, ThreadGroup};
use crate::{Runtime, backtrace, nesting};

pub type Work<'a> = dyn FnMut(&mut Thread<'_, '_>) -> CallResult + 'a;

pub struct Thread<'scope, 'env> {
    pub runtime: &'env Runtime,
    pub(super) group: ThreadGroup<'scope, 'env>,
    pub mutator: Mutator,
    /// Whoever made the thread keeps this mapped, and to the thread alone.
    pub(super) stack: Range<usize>,
    pub(super) call_back: CallBack,
    pub(super) second_stack: SecondStack,
    /// How many host functions it is in.
    pub(super) host_depth: usize,
    /// It has a backtrace already if it comes from a callback.
    pub(super) stop: Option<Stopped>,
}

impl<'scope, 'env> Thread<'scope, 'env> {
    pub(super) fn attach(group: ThreadGroup<'scope, 'env>, stack: Range<usize>) -> Self {
        Thread::new(group, Mutator::attach(&group.runtime.heap, stack::limit(&stack)), stack)
    }

    pub(super) fn new(group: ThreadGroup<'scope, 'env>, mut mutator: Mutator, stack: Range<usize>) -> Self {
        mutator.set_stack(stack.clone());
        let thread = Thread {
            runtime: group.runtime,
            group,
            mutator,
            stack,
            host_depth: 0,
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
    pub(super) fn forget_frames(&self) {
        static NO_RETURN_ADDRESS: usize = 0;
        self.context().exit_stack.set(&raw const NO_RETURN_ADDRESS as usize);
    }

    /// `function` is a number, as [`Unit::first_function`](crate::Unit::first_function) is.
    pub fn call(&mut self, function: usize, arguments: &[Word]) -> CallResult {
        let mut words = Words::from_slice(arguments);
        self.call_in_place(function, &mut words).map(|()| words.into_vec())
    }

    /// Like [`Self::call`], but the results replace the arguments.
    #[inline]
    pub fn call_in_place(&mut self, function: usize, words: &mut Words) -> Result<(), Stopped> {
        let code = self.runtime.code();
        // SAFETY: the context was made for this stack. Source programs have no undefined behaviour;
        // IR is trusted as C is.
        self.enter(|context, stack_top| unsafe { code.call(context, stack_top, function, words) })
    }

    /// Has `way_in` call compiled code, given the context and the top of the free stack.
    #[inline]
    pub(super) fn enter(&mut self, way_in: impl FnOnce(&ThreadContext, usize)) -> Result<(), Stopped> {
        let (code, stack) = (self.runtime.code(), self.stack.clone());
        let (context, stack_top) = self.context_for_call();
        code.introduce_to(context);
        signals::catching(code, context, &stack, || way_in(context, stack_top));
        if context.unwinding.get() != 0 {
            let stopped = self.stopped(signals::take_caught());
            self.leave(stack.end);
            return Err(stopped);
        }
        self.leave(stack.end);
        Ok(())
    }

    #[inline]
    fn leave(&mut self, stack_top: usize) {
        self.release_dynamic_below(stack_top);
        self.forget_frames();
    }

    /// The context, ready for compiled code to run, and the top of the free stack.
    #[inline]
    pub(super) fn context_for_call(&mut self) -> (&'env ThreadContext, usize) {
        // SAFETY: the context lives as long as the mutator, which outlives each call.
        let context = unsafe { &*std::ptr::from_ref(self.context()) };
        context.unwinding.set(0);
        context.owner.set(std::ptr::from_mut(self) as usize);
        (context, self.stack.end)
    }

    /// Whether it is in a host function, or in a call of C that is no leaf.
    #[inline]
    pub(super) fn is_outside(&self) -> bool {
        self.context().is_outside.load(Relaxed)
    }

    #[inline]
    pub(super) fn cross(&mut self, is_leaving: bool) -> Result<(), Stop> {
        if self.mutator.begin_crossing(is_leaving) { Ok(()) } else { self.finish_crossing() }
    }

    /// No signal may take the thread for one in C while it waits for the heap.
    pub(super) fn finish_crossing(&mut self) -> Result<(), Stop> {
        let _errno = self.runtime.code().uses_c().then(KeptErrno::new);
        Ok(signals::not_catching(|| self.mutator.finish_crossing())?)
    }

    /// Starts a thread that calls the function at `entry` with `closure`.
    pub(super) fn start_thread(&self, entry: usize, closure: Word) -> Result<(), Stop> {
        let (group, code, monitors) = (self.group, self.runtime.code(), &self.runtime.system.monitors);
        let (stack, most_threads) =
            Stack::for_further_thread(self.runtime.stack_bytes).map_err(Stop::cannot_start_thread)?;
        let function =
            [entry.wrapping_add(C_ENTRY_BYTES), entry].into_iter().find_map(|it| code.function_starting_at(it));
        let function = function.filter(|(_, signature)| signature.parameters == [Kind::Ref]);
        let (function, _) =
            function.ok_or_else(|| Stop::Trap("a thread must start at a function of one reference".into()))?;
        let thread_locals = self.runtime.roots.new_thread_locals().map_err(Stop::cannot_start_thread)?;
        let number = monitors.thread_starts(most_threads)?;
        // No object moves until the forked mutator reaches a safepoint, so `closure` stays valid.
        let mut child = Thread::new(group, self.mutator.fork(stack::limit(&stack.addresses())), stack.addresses());
        child.use_thread_locals(thread_locals.as_deref());
        let mut builder = std::thread::Builder::new();
        if code.uses_c() {
            builder = builder.stack_size(stack::native_bytes_for_c());
        }
        let started = group.spawn(builder, move || {
            let resident = code.uses_c().then(|| group.runtime.c.door.reside());
            let mut result = child.call(function, &[closure]);
            if code.uses_c() {
                result = child.finish(result);
                group.runtime.c.door.keep_thread_locals(thread_locals.clone());
            }
            drop(resident);
            if result.is_err() {
                group.end(number, result);
            }
            drop((child, stack, thread_locals));
            monitors.thread_ends();
        });
        started.inspect_err(|_| monitors.thread_ends()).map_err(Stop::cannot_start_thread)
    }

    /// The thread that compiled code with this context runs on.
    ///
    /// # Safety
    /// Only for a host function that compiled code has called, and only until that function returns.
    pub unsafe fn of(context: &ThreadContext) -> &'scope mut Self {
        // SAFETY: `call` set the owner, and does not touch the thread until compiled code is done.
        unsafe { &mut *(context.owner.get() as *mut Self) }
    }

    /// The thread whose compiled code has called out on this native thread, unless that was to a host function.
    ///
    /// # Safety
    /// Only for a function that compiled code or C has called, and only until that function returns.
    #[inline]
    pub(super) unsafe fn current() -> Option<&'scope mut Self> {
        // SAFETY: a context is current only during a call that it is used for.
        signals::current_context().map(|context| unsafe { Thread::of(&*context) })
    }

    /// Makes compiled code unwind when the current host function returns.
    pub fn stop(&mut self, stop: Stop) {
        self.stop_with(stop.into());
    }

    pub(super) fn stop_with(&mut self, stopped: Stopped) {
        self.stop = Some(stopped);
        self.context().unwinding.set(1);
    }

    /// Whether the call that left compiled code is a statepoint, or a tail call that left no frame.
    pub fn is_at_statepoint(&self) -> bool {
        if self.runtime.code().foreign.is_some() {
            return self.context().exit_stack.get() & LEAF_TAG == 0;
        }
        // SAFETY: this thread is in a host function, so `exit_stack` is current.
        unsafe { self.runtime.code().frames(self.context().exit_stack.get()) }
            .next()
            .is_none_or(|frame| !frame.map.leaf)
    }

    /// Unwinding leaves the stack as it was, so it can be walked afterwards.
    pub(super) fn stopped(&mut self, signal: Option<Signal>) -> Stopped {
        let exit_stack = self.context().exit_stack.get() & !LEAF_TAG;
        self.context().exit_stack.set(exit_stack);
        if signal.is_some_and(|signal| signal.is_in_c) {
            signals::try_allocator();
            stdio::distrust_locks();
        }
        if self.is_outside() {
            // Whatever this fails with, the first reason counts.
            _ = self.cross(false);
        }
        let stopped = signal.map(|signal| self.explain(signal).into()).or(self.stop.take());
        let Stopped { stop, mut backtrace } = stopped.expect("unwinding has a reason");
        let is_interrupted = matches!(stop, Stop::Ended) && self.runtime.is_interrupted();
        if (is_interrupted || matches!(stop, Stop::Trap(_) | Stop::Fault(_))) && backtrace.is_empty() {
            let link = Some(signal.map_or(exit_stack, |signal| signal.link)).filter(|link| self.stack.contains(link));
            backtrace = self.backtrace_from(signal.and_then(|signal| signal.instruction), link);
        }
        let later = if let Stop::Exit(status) = stop { self.run_exit_handlers(status as Word).err() } else { None };
        later.unwrap_or(Stopped { stop, backtrace })
    }

    /// Where the thread is, while compiled code is in a call to the runtime.
    pub fn backtrace(&self) -> String {
        self.backtrace_from(None, Some(self.context().exit_stack.get()))
    }

    fn backtrace_from(&self, instruction: Option<usize>, link: Option<usize>) -> String {
        let code = self.runtime.code();
        // SAFETY: the context is this thread's own.
        let links = link.into_iter().chain(unsafe { nesting::outer_links(self.context()) });
        // SAFETY: each link is where this thread left compiled code, and nothing has run above it since.
        let frames = links.flat_map(|link| unsafe { code.frames(link) });
        let calls: Vec<usize> = instruction.into_iter().chain(frames.map(|frame| frame.return_address - 1)).collect();
        backtrace::of_calls(&calls, |&address| code.source_frames(address))
    }

    fn explain(&self, signal: Signal) -> Stop {
        match signal.number {
            _ if signal.is_eviction() => Stop::Ended,
            libc::SIGFPE if signal.is_in_c => Stop::Trap("division by zero in a C function".into()),
            libc::SIGILL if signal.is_in_c => Stop::Trap("illegal instruction in a C function".into()),
            _ if signal.is_in_c && stack::is_just_below_native(signal.address) => {
                Stop::Trap("stack overflow in a C function".into())
            }
            _ if signal.is_in_c && !self.runtime.heap.contains(Address(signal.address)) => {
                Stop::Trap(format!("invalid memory access at {:#x} in a C function", signal.address))
            }
            libc::SIGSEGV if stack::is_guard(&self.stack, signal.address) => Stop::Trap("stack overflow".into()),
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
