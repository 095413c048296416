//! One thread of a running program: its stack, its mutator, and why it stopped.

use std::ops::Range;
use std::sync::Arc;

use sidle_gc::Mutator;
use sidle_gc::abi::{Header, MAX_LENGTH, Shape, ThreadContext, WORD};
use sidle_ir::Symbol;

use super::crew::{CallResult, Crew};
use super::host_calls::Waiting;
use super::signals::{self, Signal};
use super::{Runtime, Stopped, stack};
use crate::builtins::{Machine, System, Word};
use crate::stop::{Backtrace, Stop};

/// References below this are constants, with no object behind them.
const FIRST_OBJECT_ADDRESS: usize = 4096;

pub struct Thread<'scope, 'env> {
    pub runtime: &'env Runtime,
    pub(super) crew: Crew<'scope, 'env>,
    pub mutator: Mutator,
    /// Whoever made the thread keeps this mapped, and to the thread alone.
    pub(super) stack: Range<usize>,
    /// In a call from a host function, the frames that led to it.
    pub(super) outer: Option<Arc<Waiting>>,
    stop: Option<Stop>,
    /// A signal struck inside the runtime, which may have held the heap's lock.
    abandoned: bool,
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
        let thread = Thread { runtime: crew.runtime, crew, mutator, stack, outer: None, stop: None, abandoned: false };
        thread.forget_frames();
        thread
    }

    /// Outside a call, a collection finds no frames.
    fn forget_frames(&self) {
        static NO_RETURN_ADDRESS: usize = 0;
        self.mutator.context().exit_stack.set(&raw const NO_RETURN_ADDRESS as usize);
    }

    pub fn is_abandoned(&self) -> bool {
        self.abandoned
    }

    pub fn call(&mut self, function: Symbol, arguments: &[Word]) -> CallResult {
        let (code, stack_top) = (self.runtime.code(), self.stack.end);
        let context: *const ThreadContext = self.mutator.context();
        // SAFETY: the context lives as long as the mutator, which outlives this call.
        let context = unsafe { &*context };
        context.unwinding.set(0);
        context.owner.set(std::ptr::from_mut(self) as usize);
        // SAFETY: the context was made for this stack, and `Runtime::new` asks for the right host. Source programs
        // have no undefined behaviour; IR is trusted as C is.
        let (results, signal) =
            signals::catching(code, context, || unsafe { code.call(context, stack_top, function, arguments) });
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

    /// Whether the call that left compiled code is a statepoint.
    pub fn is_at_statepoint(&self) -> bool {
        // SAFETY: this thread is in a host function, so `exit_stack` is current.
        unsafe { self.runtime.code().frames(self.mutator.context().exit_stack.get()) }
            .next()
            .is_some_and(|frame| !frame.map.leaf)
    }

    /// Unwinding leaves the stack as it was, so it can be walked afterwards.
    fn stopped(&mut self, signal: Option<Signal>) -> Stopped {
        let code = self.runtime.code();
        let faulting = signal
            .and_then(|signal| Some((signal.instruction, code.link_at(signal.instruction, signal.stack_pointer)?)));
        let link = faulting.map_or(self.mutator.context().exit_stack.get(), |(_, link)| link);
        self.abandoned = signal.is_some() && faulting.is_none();
        let stop = signal.map(|signal| self.explain(signal)).or(self.stop.take()).expect("unwinding has a reason");
        let link = Some(link).filter(|link| self.stack.contains(link));
        let backtrace = match stop {
            Stop::Trap(_) | Stop::Fault(_) => self.backtrace_from(faulting.map(|(instruction, _)| instruction), link),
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
            _ if self.runtime.heap.contains(signal.address) => self.stale_pointer(signal.address),
            // A derived pointer that missed one move is shifted by the later ones, perhaps right out of the heap.
            _ if self.runtime.under_stress && signal.address >= FIRST_OBJECT_ADDRESS => {
                self.stale_pointer(signal.address)
            }
            _ => Stop::Trap(format!("invalid memory access at {:#x}", signal.address)),
        }
    }

    fn stale_pointer(&self, address: usize) -> Stop {
        let when = if self.abandoned { String::new() } else { format!(" after collection {}", self.collections()) };
        Stop::Fault(format!("a stale pointer was used{when}: {address:#x} is vacated memory, or none of the heap's"))
    }

    /// Refuses what would fault in a built-in, where no lock may be left held.
    fn object(&self, reference: Word) -> Result<usize, Stop> {
        match reference as usize {
            address if self.runtime.under_stress && self.runtime.heap.is_vacated(address) => {
                Err(self.stale_pointer(address))
            }
            address => Ok(address),
        }
    }

    /// An object's address and header; `None` for a constant.
    fn with_header(&self, reference: Word) -> Result<Option<(usize, Header)>, Stop> {
        let address = self.object(reference)?;
        // SAFETY: any reference but a constant has a header.
        Ok((address >= FIRST_OBJECT_ADDRESS).then(|| (address, unsafe { *((address - WORD) as *const Header) })))
    }

    /// The address of an object that can hold a weak reference.
    fn weak_holder(&self, reference: Word) -> Result<Option<usize>, Stop> {
        let can_hold = |&(address, header): &(usize, Header)| {
            self.runtime.heap.contains(address) && header.references() == 0 && header.payload_words() > 0
        };
        Ok(self.with_header(reference)?.filter(can_hold).map(|(address, _)| address))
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

impl Machine for Thread<'_, '_> {
    fn system(&self) -> &System {
        &self.runtime.system
    }

    fn bytes(&self, string: Word) -> Result<&[u8], Stop> {
        match self.with_header(string)?.filter(|(_, header)| header.shape() == Shape::Bytes) {
            // SAFETY: the header gives the length, and the object does not move while `self` is borrowed.
            Some((address, header)) => Ok(unsafe { std::slice::from_raw_parts(address as *const u8, header.length()) }),
            None => Err(Stop::Trap("a built-in was given something other than a byte array".into())),
        }
    }

    fn new_string(&mut self, bytes: &[u8]) -> Result<Word, Stop> {
        let string = self.allocate_array(Shape::Bytes, bytes.len())?;
        // SAFETY: the object is new and of this length.
        unsafe { std::ptr::copy_nonoverlapping(bytes.as_ptr(), string as *mut u8, bytes.len()) };
        Ok(string as Word)
    }

    fn identity_hash(&mut self, reference: Word) -> Result<u64, Stop> {
        let object = self.object(reference)?;
        // SAFETY: only bases are passed to functions.
        Ok(unsafe { self.mutator.identity_hash(object) })
    }

    fn collect(&mut self) -> Result<(), Stop> {
        Ok(self.mutator.collect()?)
    }

    fn collections(&self) -> u64 {
        self.runtime.heap.stats().collections
    }

    fn live_bytes(&self) -> u64 {
        self.runtime.heap.stats().live_bytes
    }

    fn set_weak(&mut self, holder: Word, target: Word) -> Result<bool, Stop> {
        let (holder, target) = (self.weak_holder(holder)?, self.object(target)?);
        // SAFETY: the holder has the right shape, and only bases are passed to functions.
        Ok(holder.is_some_and(|holder| unsafe { self.mutator.set_weak(holder, target) }))
    }

    fn get_weak(&mut self, holder: Word) -> Result<Word, Stop> {
        // SAFETY: a holder has a first word.
        Ok(self.weak_holder(holder)?.map_or(0, |holder| unsafe { *(holder as *const Word) }))
    }

    fn spawn(&mut self, closure: Word) -> Result<(), Stop> {
        // SAFETY: a closure starts with the address of its code. A static one's header does not give its size.
        let entry = self.with_header(closure)?.map_or(0, |(address, _)| unsafe { *(address as *const usize) });
        self.crew.spawn(self, entry, closure)
    }

    fn blocking(&mut self, work: &mut dyn FnMut(&System)) {
        // IR may declare any built-in a leaf, and then has no map for a collection to use.
        if self.is_at_statepoint() {
            self.mutator.blocking(|| work(&self.runtime.system));
        } else {
            work(&self.runtime.system);
        }
    }
}
