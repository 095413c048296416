//! One run of a program: its stack, its memory and its counters.

mod access;
mod calls;
mod exceptions;
mod execute;
mod foreign;
mod heap;
mod intrinsics;
mod layouts;
mod lifetimes;
mod references;
mod services;

use rustc_hash::FxHashMap;
use sidle_ir::analysis::Cfg;
use sidle_ir::{Symbol, Value};

use super::code::{Code, Operand, Program};
use super::decode::inputs;
use super::memory::Memory;
use super::word::{FOLLOWING, special};
use super::{Fault, FaultKind, Heap, Host, Misuse, ObjectId, Options, Stop, Word};

#[derive(Clone, Debug, Default)]
pub struct Counters {
    /// Counted for a whole block when it is entered.
    pub instructions: u64,
    pub safepoints: u64,
    /// Whether the run got to each of [`Program::points`].
    pub reached: Vec<bool>,
    pub collections: u64,
    pub bytes_allocated: u64,
    pub peak_heap_bytes: u64,
    /// The heap's size after the last collection.
    pub live_bytes: u64,
    /// How often the program saw something that another correct implementation may show differently: an address,
    /// the order of two objects, the bits of a NaN, or frozen poison.
    pub unspecified_results: u64,
}

#[derive(Clone, Copy)]
struct Frame<'p> {
    code: &'p Code<'p>,
    /// Its first slot in the stack.
    base: usize,
    /// The step that it is at.
    step: u32,
    /// How many allocas its callers have.
    outer_allocas: u32,
}

pub struct Machine<'p> {
    program: &'p Program<'p>,
    options: Options<'p>,
    counters: Counters,
    memory: Memory,
    slots: Vec<Word>,
    /// The running frame; `callers` has the others.
    frame: Frame<'p>,
    callers: Vec<Frame<'p>>,
    /// The stretches of frames that wait for callbacks, outermost first.
    waiting: Vec<Vec<Frame<'p>>>,
    allocas: Vec<ObjectId>,
    alloca_bytes: u64,
    block_bytes: u64,
    cards: Option<ObjectId>,
    /// Changes whenever the heap moves.
    epoch: u32,
    /// The stamp of a reference that the running frame may use.
    fresh: u32,
    /// Objects that the host has made during its current call.
    held: Vec<ObjectId>,
    /// How many times the host has asked to keep each object.
    kept: FxHashMap<ObjectId, u64>,
    /// A collection is due once this many bytes have been allocated since the last.
    collection_interval: u64,
    /// What accesses have claimed about each cell of made-up memory.
    promises: FxHashMap<(ObjectId, u64), access::Promise>,
    /// What was thrown last, and in which epoch.
    thrown: (Word, u32),
    scratch: Vec<Word>,
}

impl<'p> Machine<'p> {
    /// # Panics
    /// If the module defines no function.
    pub fn new(program: &'p Program<'p>, options: Options<'p>) -> Machine<'p> {
        Machine {
            program,
            options,
            counters: Counters { reached: vec![false; program.point_count], ..Counters::default() },
            memory: Memory::new(&program.module.context, program.choices, options.heap_limit),
            slots: Vec::new(),
            frame: Frame { code: &program.functions[0], base: 0, step: 0, outer_allocas: 0 },
            callers: Vec::new(),
            waiting: Vec::new(),
            allocas: Vec::new(),
            alloca_bytes: 0,
            block_bytes: 0,
            cards: None,
            epoch: if options.heap == Heap::Moves { FOLLOWING + 1 } else { FOLLOWING },
            fresh: FOLLOWING,
            held: Vec::new(),
            kept: FxHashMap::default(),
            collection_interval: heap::LEAST_INTERVAL,
            promises: FxHashMap::default(),
            thrown: (Word::ZERO, FOLLOWING),
            scratch: Vec::new(),
        }
    }

    /// Runs a function on the scalars of its arguments, and gives those of its result. After a [`Stop`], the stack
    /// stays as it was, for [`Self::backtrace`].
    ///
    /// # Panics
    /// If the module does not define the function.
    pub fn call(&mut self, function: Symbol, arguments: &[Word], host: &mut dyn Host) -> Result<Vec<Word>, Stop> {
        let code = self.program.code(function).expect("the function is defined");
        self.callers.clear();
        self.waiting.clear();
        self.release_allocas(0);
        self.scratch.clear();
        self.scratch.extend_from_slice(arguments);
        self.enter(code, 0)?;
        self.execute(host)?;
        Ok(self.scratch.clone())
    }

    pub fn program(&self) -> &'p Program<'p> {
        self.program
    }

    pub fn counters(&self) -> &Counters {
        &self.counters
    }

    /// The instruction that each frame is at, innermost first.
    pub fn backtrace(&self) -> impl Iterator<Item = (Symbol, Value)> {
        self.frames().rev().map(|frame| (frame.code.function.symbol, frame.code.origins[frame.step as usize]))
    }

    /// Outermost first.
    fn frames(&self) -> impl DoubleEndedIterator<Item = &Frame<'p>> {
        self.waiting.iter().flatten().chain(&self.callers).chain([&self.frame])
    }

    #[inline(always)]
    fn get(&self, operand: Operand) -> Word {
        match operand.0.checked_sub(Operand::FIRST_CONSTANT) {
            Some(index) => self.program.constants[index as usize],
            None => self.slots[self.frame.base + operand.0 as usize],
        }
    }

    #[inline(always)]
    fn set(&mut self, slot: Operand, word: Word) {
        self.slots[self.frame.base + slot.0 as usize] = word;
    }

    /// An operand that decides what happens next, and so must be defined.
    #[inline(always)]
    fn defined(&self, operand: Operand) -> Result<Word, Stop> {
        let word = self.get(operand);
        if word.is_defined() { Ok(word) } else { Err(self.fault(undefined(word), Some(operand))) }
    }

    fn current_instruction(&self) -> Value {
        self.frame.code.origins[self.frame.step as usize]
    }

    #[cold]
    fn fault(&self, kind: impl Into<FaultKind>, operand: Option<Operand>) -> Stop {
        self.fault_at(kind.into(), operand, None)
    }

    #[cold]
    fn fault_at(&self, kind: FaultKind, operand: Option<Operand>, safepoint: Option<Value>) -> Stop {
        let (code, user) = (self.frame.code, self.current_instruction());
        let holds_operand = |&input: &Value| code.spans[input].operands().any(|scalar| Some(scalar) == operand);
        let value = inputs(code.function, &Cfg::new(code.function), user).filter(holds_operand).last();
        Stop::Fault(Box::new(Fault { kind, function: code.function.symbol, value, safepoint, user }))
    }
}

fn undefined(word: Word) -> Misuse {
    if word.origin == special::POISON { Misuse::Poison } else { Misuse::Unwritten }
}
