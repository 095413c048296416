//! One thread of a running program: its stack, its mutator, and why it stopped.

use memmap2::{Advice, MmapMut, MmapOptions};
use sidle_gc::Mutator;
use sidle_gc::abi::{Header, MAX_LENGTH, Shape, ThreadContext, WORD};
use sidle_ir::Symbol;
use sidle_jit::Code;

use super::signals::{self, Signal};
use super::{Runtime, StartError, Stopped};
use crate::builtins::{Machine, System, Word};
use crate::stop::{Backtrace, Stop};

/// Below this much of the stack's top, pages are huge: only deep recursion gets there, and then it wants many.
const SHALLOW_STACK_BYTES: usize = 1 << 20;
/// References below this are constants, with no object behind them.
const FIRST_OBJECT_ADDRESS: usize = 4096;

pub struct Thread<'a> {
    pub runtime: &'a Runtime,
    pub mutator: Mutator,
    stack: MmapMut,
    stop: Option<Stop>,
    /// A signal struck inside the runtime, which may have held the heap's lock.
    abandoned: bool,
}

impl<'a> Thread<'a> {
    pub fn attach(runtime: &'a Runtime) -> Result<Thread<'a>, StartError> {
        let bytes = runtime.stack_bytes.saturating_add(Code::STACK_RESERVE) / WORD * WORD;
        let stack = MmapOptions::new().len(bytes).stack().no_reserve_swap().map_anon()?;
        // Only advice: a kernel without huge pages refuses it.
        _ = stack.advise_range(Advice::HugePage, 0, bytes.saturating_sub(SHALLOW_STACK_BYTES));
        let mutator = Mutator::attach(&runtime.heap, stack.as_ptr() as usize + Code::STACK_RESERVE);
        Ok(Thread { runtime, mutator, stack, stop: None, abandoned: false })
    }

    /// Returns whether the heap can still be used.
    pub fn detach(self) -> bool {
        if self.abandoned {
            std::mem::forget(self.mutator);
        }
        !self.abandoned
    }

    pub fn call(&mut self, function: Symbol, arguments: &[Word]) -> Result<Vec<Word>, Stopped> {
        let (code, stack_top) = (self.runtime.code(), self.stack.as_mut_ptr_range().end as usize);
        let context: *const ThreadContext = self.mutator.context();
        // SAFETY: the context lives as long as the mutator, which outlives this call.
        let context = unsafe { &*context };
        context.unwinding.set(0);
        context.owner.set(std::ptr::from_mut(self) as usize);
        // SAFETY: the context was made for this stack, and `Runtime::new` asks for the right host. Source programs
        // have no undefined behaviour; IR is trusted as C is.
        let (results, signal) =
            signals::catching(code, context, || unsafe { code.call(context, stack_top, function, arguments) });
        results.ok_or_else(|| self.stopped(signal))
    }

    /// The thread that compiled code with this context runs on.
    ///
    /// # Safety
    /// Only for a host function that compiled code has called, and only until that function returns.
    pub unsafe fn of(context: &ThreadContext) -> &'a mut Thread<'a> {
        // SAFETY: `call` set the owner, and does not touch the thread until compiled code is done.
        unsafe { &mut *(context.owner.get() as *mut Thread<'a>) }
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
        let stack = self.stack.as_ptr_range();
        let mut calls: Vec<usize> = faulting.iter().map(|&(instruction, _)| instruction).collect();
        if matches!(stop, Stop::Trap(_) | Stop::Fault(_)) && stack.contains(&(link as *const u8)) {
            // SAFETY: `link` is where this thread last left compiled code, and nothing has run on that stack since.
            calls.extend(unsafe { code.frames(link) }.map(|frame| frame.return_address - 1));
        }
        Stopped { stop, backtrace: Backtrace::new(&calls, |&address| code.source_frames(address)) }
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

impl Machine for Thread<'_> {
    fn system(&self) -> &System {
        &self.runtime.system
    }

    fn bytes(&self, string: Word) -> Result<&[u8], Stop> {
        let address = self.object(string)?;
        // SAFETY: any other reference has a header, and its object does not move while `self` is borrowed.
        let header = (address >= FIRST_OBJECT_ADDRESS).then(|| unsafe { *((address - WORD) as *const Header) });
        match header.filter(|header| header.shape() == Shape::Bytes) {
            // SAFETY: as above, and the header gives the length.
            Some(header) => Ok(unsafe { std::slice::from_raw_parts(address as *const u8, header.length()) }),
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

    fn blocking(&mut self, work: &mut dyn FnMut(&System)) {
        self.mutator.blocking(|| work(&self.runtime.system));
    }
}
