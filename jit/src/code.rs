//! A compiled module: running it, walking its frames, and asking where an address came from.

use std::io;
use std::ops::Range;

use rustc_hash::FxHashMap;
use sidle_abi::{ThreadContext, WORD};
use sidle_ir::{Context, Signature, Symbol, Type};

use crate::cards::Cards;
use crate::detours::Detours;
use crate::emit::Target;
use crate::link::Stub;
use crate::link::data::{DataLayout, Extent, Segment};
use crate::link::memory::{OpenMemory, SealedMemory};
use crate::map_table::StackMaps;
use crate::positions::{Positions, SourceFrame};
use crate::registers::{Class, Convention, Passed};
use crate::select::class_of;
use crate::stack_map::Frame;
use crate::trace::Trace;

pub struct Code {
    pub(crate) context: Context,
    /// By ascending address.
    pub(crate) functions: Vec<FunctionCode>,
    pub(crate) addresses: FxHashMap<Target, usize>,
    pub(crate) maps: StackMaps,
    pub(crate) detours: Detours,
    pub(crate) layout: DataLayout,
    pub(crate) globals: Range<usize>,
    pub(crate) global_roots: Vec<usize>,
    pub(crate) cards: Cards,
    pub(crate) memory: SealedMemory,
}

/// One thread's copies of the `thread_local` globals.
pub struct ThreadLocals {
    _memory: OpenMemory,
    /// For the thread's context.
    pub start: usize,
    /// The address of every root among them, in ascending order.
    pub roots: Vec<usize>,
}

pub(crate) struct FunctionCode {
    pub symbol: Symbol,
    pub code: Range<usize>,
    pub frame_bytes: u32,
    pub positions: Positions,
    pub trace: Option<Box<Trace>>,
}

impl Code {
    /// How much of a stack must lie below its limit, for the frames that are entered without a check.
    pub const STACK_RESERVE: usize = 8 * crate::emit::MAX_UNCHECKED_FRAME as usize;

    pub fn context(&self) -> &Context {
        &self.context
    }

    /// Runs a function of this module on the stack that ends at `stack_top`. Arguments and results are one word for
    /// each scalar. Returns `None` if the runtime unwound it.
    ///
    /// # Safety
    /// `thread` must be this thread's, set up for this stack, for the host that the module was linked against, and with
    /// any [`Self::thread_locals`].
    /// The arguments must suit the function, and the IR must be free of undefined behaviour.
    pub unsafe fn call(
        &self,
        thread: &ThreadContext,
        stack_top: usize,
        function: Symbol,
        arguments: &[u64],
    ) -> Option<Vec<u64>> {
        let signature = self.signature(function);
        self.write_words(thread, Convention::arguments(), &signature.parameters, arguments);
        thread.globals_start.set(self.globals.start);
        thread.globals_end.set(self.globals.end);
        thread.cards.set(self.cards.address());
        // SAFETY: the stub has this signature, and the caller vouches for the rest.
        unsafe {
            let enter: extern "C" fn(&ThreadContext, usize, usize) =
                std::mem::transmute(self.addresses[&Target::Stub(Stub::Enter)]);
            enter(thread, self.addresses[&Target::Symbol(function)], stack_top);
        }
        (thread.unwinding.get() == 0).then(|| self.read_words(thread, Convention::results(), &[signature.result]))
    }

    /// The arguments of the import that `thread` has just called.
    pub fn arguments(&self, thread: &ThreadContext, import: Symbol) -> Vec<u64> {
        self.read_words(thread, Convention::arguments(), &self.signature(import).parameters)
    }

    /// Sets what that import returns.
    pub fn set_results(&self, thread: &ThreadContext, import: Symbol, results: &[u64]) {
        self.write_words(thread, Convention::results(), &[self.signature(import).result], results);
    }

    fn signature(&self, function: Symbol) -> &Signature {
        self.context.signature(function).expect("the symbol is a function's")
    }

    fn read_words(&self, thread: &ThreadContext, convention: Convention, types: &[Type]) -> Vec<u64> {
        let word = |place| match place {
            Passed::InContext(index) => thread.extra_words[index].get(),
            Passed::InRegister(float) if float.class() == Class::Float => {
                thread.saved_floats[usize::from(float.number())].get()
            }
            Passed::InRegister(int) => thread.saved_registers[int.index()].get() as u64,
        };
        self.places(convention, types).map(word).collect()
    }

    fn write_words(&self, thread: &ThreadContext, convention: Convention, types: &[Type], words: &[u64]) {
        for (place, &word) in self.places(convention, types).zip(words) {
            match place {
                Passed::InContext(index) => thread.extra_words[index].set(word),
                Passed::InRegister(float) if float.class() == Class::Float => {
                    thread.saved_floats[usize::from(float.number())].set(word)
                }
                Passed::InRegister(int) => thread.saved_registers[int.index()].set(word as usize),
            }
        }
    }

    fn places(&self, mut convention: Convention, types: &[Type]) -> impl Iterator<Item = Passed> {
        types
            .iter()
            .flat_map(|&ty| self.context.types.leaves(ty))
            .map(move |leaf| convention.pass(class_of(leaf.scalar)))
    }

    /// The frames from the one whose callee has its return address at `link`, out to the entry trampoline.
    ///
    /// # Safety
    /// `link` must be such a place, on a stack that stays stopped while the frames are used.
    #[inline]
    pub unsafe fn frames(&self, mut link: usize) -> impl Iterator<Item = Frame<'_>> {
        std::iter::from_fn(move || {
            // SAFETY: the caller vouches for the first link, and each map gives the next.
            let stored = unsafe { *(link as *const usize) };
            let (return_address, map, is_marked) = match self.maps.at(stored) {
                Some(map) => (stored, map, false),
                None => self.detours.destination(stored).and_then(|real| Some((real, self.maps.at(real)?, true)))?,
            };
            let frame = Frame { return_address, stack_pointer: link + WORD, map, is_marked };
            link = frame.link();
            Some(frame)
        })
    }

    /// Makes [`Frame::is_marked`] hold until the frame runs again.
    ///
    /// # Safety
    /// The frame comes from [`Self::frames`], and its stack is still stopped.
    pub unsafe fn mark(&self, frame: &Frame<'_>) {
        let detour = self.detours.leading_to(frame.return_address).expect("each stack map has a detour");
        // SAFETY: this is where the frame's callee has its return address, and the detour leads to the same place.
        unsafe { *((frame.stack_pointer - WORD) as *mut usize) = detour };
    }

    /// The addresses of the references in the shared globals, in ascending order.
    pub fn global_roots(&self) -> &[usize] {
        &self.global_roots
    }

    pub fn cards(&self) -> Option<&Cards> {
        self.context.marks_cards.then_some(&self.cards)
    }

    /// New copies of the `thread_local` globals, if the module has any.
    pub fn thread_locals(&self) -> io::Result<Option<ThreadLocals>> {
        let extent = self.layout.extent(Segment::ThreadLocal);
        if extent.bytes == 0 {
            return Ok(None);
        }
        let mut memory = OpenMemory::new(extent, Extent::default())?;
        let (data, _) = memory.data_and_code();
        let address_of = |symbol| self.addresses[&Target::Symbol(symbol)];
        let roots = self.layout.initialise(&self.context, Segment::ThreadLocal, data, address_of);
        Ok(Some(ThreadLocals { start: data.as_ptr() as usize, roots, _memory: memory }))
    }

    pub(crate) fn function_at(&self, address: usize) -> Option<&FunctionCode> {
        let found = self.functions.get(self.functions.partition_point(|function| function.code.end <= address))?;
        found.code.contains(&address).then_some(found)
    }

    /// Where a function is, or a global that is not `thread_local`.
    pub fn address_of(&self, symbol: Symbol) -> Option<usize> {
        self.addresses.get(&Target::Symbol(symbol)).copied()
    }

    pub fn function_starting_at(&self, address: usize) -> Option<Symbol> {
        self.function_at(address).filter(|function| function.code.start == address).map(|function| function.symbol)
    }

    /// Where the return address is, for an instruction that faulted with this stack pointer. `None` outside the
    /// module's functions.
    pub fn link_at(&self, instruction: usize, stack_pointer: usize) -> Option<usize> {
        Some(stack_pointer + self.function_at(instruction)?.frame_bytes as usize)
    }

    /// Where a signal handler may resume a thread, with its context in `r15`, to make [`Self::call`] return.
    pub fn unwind_address(&self) -> usize {
        self.addresses[&Target::Stub(Stub::Unwind)]
    }

    /// Gives every global its initial value again.
    pub fn reset_globals(&mut self) {
        let data = self.memory.data();
        data.fill(0);
        self.layout.initialise(&self.context, Segment::Shared, data, |symbol| self.addresses[&Target::Symbol(symbol)]);
    }

    /// The source of the instruction that holds `address`: innermost first, inlined calls included.
    pub fn source_frames(&self, address: usize) -> Vec<SourceFrame> {
        self.function_at(address).map_or_else(Vec::new, |function| {
            function.positions.frames_at((address - function.code.start) as u32, &self.context, function.symbol)
        })
    }

    /// Every distinct stack map, for tests that damage one to see that the damage is caught.
    #[cfg(feature = "planted-faults")]
    pub fn stack_maps_mut(&mut self) -> &mut [crate::StackMap] {
        self.maps.distinct_mut()
    }
}
