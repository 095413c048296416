//! The reference interpreter: what the IR means, before and after the statepoint rewrite.
//!
//! A [`Program`] is a module decoded once; each [`Machine`] is one run of it. A pointer knows its object, and a
//! reference also knows when that object last moved, so a stale use or a wrong base stops the run where it happens.
//! Nothing is copied to move the heap: a safepoint only starts a new epoch.
//!
//! It shares no logic with the JIT, the rewrite or the constant folder, so that one mistake cannot hide in both.

mod arithmetic;
mod choices;
mod code;
mod constants;
mod decode;
mod liveness;
mod machine;
mod memory;
mod stop;
mod word;

use std::sync::atomic::AtomicBool;

pub use choices::Choices;
pub use code::{Program, Stage};
pub use machine::{Counters, Machine};
pub use memory::{Cell, MADE_UP_OBJECTS, ObjectKind};
pub use stop::{Fault, FaultKind, Misuse, Relocation, Stop};
pub use word::{ObjectId, Word};

use sidle_ir::{Call, Scalar, Symbol, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Heap {
    Stays,
    /// Every object moves at every safepoint, each by a different distance.
    Moves,
}

#[derive(Clone, Copy, Debug)]
pub struct Options<'a> {
    pub heap: Heap,
    /// The most instructions to execute.
    pub fuel: u64,
    /// Once this is set, the fuel is gone.
    pub interrupted: &'a AtomicBool,
    /// The most bytes of live objects, counted as the real heap counts them.
    pub heap_limit: u64,
    /// The most bytes of the interpreter's own frames, which take 16 for each value, and of allocas.
    pub stack_limit: u64,
}

impl Default for Options<'_> {
    fn default() -> Self {
        static NEVER: AtomicBool = AtomicBool::new(false);
        Options { heap: Heap::Moves, fuel: u64::MAX, interrupted: &NEVER, heap_limit: 1 << 30, stack_limit: 1 << 30 }
    }
}

/// A call to a function that the module only declares.
pub struct HostCall<'a> {
    /// `None` for a call through a pointer to made-up memory, which is then the last argument.
    pub callee: Option<Symbol>,
    pub details: &'a Call,
    /// The scalars of all the arguments, in order.
    pub arguments: &'a [Word],
    pub result: Type,
}

/// The scalars of what a host returns.
pub type Results = smallvec::SmallVec<[Word; 1]>;

/// The world outside a module.
pub trait Host {
    /// Carries out a call.
    fn call(&mut self, machine: &mut Machine, call: &HostCall) -> Result<Results, Stop>;

    /// What the last call threw instead of returning, which it may do only if [`Machine::has_handler`].
    fn take_thrown(&mut self) -> Option<Word> {
        None
    }

    /// Decides what a word of made-up memory holds, when it is first accessed as a `scalar`. A global that the
    /// module only declares is made-up memory too.
    fn make_up(&mut self, _object: ObjectId, _cell: usize, _scalar: Scalar) -> Result<Word, Stop> {
        Err(Stop::Unsupported("an access to a global that is only declared".into()))
    }
}
