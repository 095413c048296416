//! Why a run ended before its function returned.

use sidle_ir::{Symbol, Value};
use thiserror::Error;

#[derive(Clone, Debug, PartialEq, Eq, Error)]
pub enum Stop {
    /// The host knows why.
    #[error("the program ended")]
    Host,
    #[error("stack overflow")]
    StackOverflow,
    #[error("out of memory")]
    OutOfMemory,
    #[error("it ran out of fuel")]
    OutOfFuel,
    #[error("the interpreter cannot run {0}")]
    Unsupported(Box<str>),
    #[error("{}", .0.kind)]
    Fault(Box<Fault>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub kind: FaultKind,
    /// The function that the three values belong to.
    pub function: Symbol,
    /// The operand at fault.
    pub value: Option<Value>,
    /// The call at which that operand was not relocated, or was relocated wrongly.
    pub safepoint: Option<Value>,
    pub user: Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Error)]
pub enum FaultKind {
    /// The statepoints are wrong, whatever the program's input.
    #[error(transparent)]
    Relocation(#[from] Relocation),
    /// The program has undefined behaviour.
    #[error(transparent)]
    Misuse(#[from] Misuse),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Error)]
pub enum Relocation {
    #[error("a stale reference is used after its object moved")]
    Stale,
    #[error("a stale reference is compared with an address from another time")]
    StaleComparison,
    #[error("a pointer is relocated against a base that is not its own")]
    WrongBase,
    #[error("a derived pointer is relocated as if it were a base")]
    DerivedAsBase,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Error)]
pub enum Misuse {
    #[error("an access of {bytes} bytes at offset {offset} is outside its object of {size} bytes")]
    OutOfBounds { offset: i64, bytes: u64, size: u64 },
    #[error("an access through a null pointer, or one that points at no object")]
    NoObject,
    #[error("an access to an `alloca` whose function has returned, or to memory that was freed or collected")]
    Dangling,
    #[error("a store to a constant")]
    StoreToConstant,
    #[error("the result depends on poison or `undef`")]
    Poison,
    #[error("the result depends on memory that was never written")]
    Unwritten,
    #[error("a derived pointer is passed, returned or stored, where only the base of an object may go")]
    DerivedEscapes,
    #[error("a reference is stored where the collector does not trace it")]
    UntracedReference,
    #[error("a slot that the collector traces is written with something other than a whole reference or immediate")]
    TracedSlot,
    #[error("the length is taken of an object that is no array")]
    WrongShape,
    #[error("malformed layout: {0}")]
    MalformedLayout(sidle_abi::Malformed),
    #[error("a layout has changed since it was first used")]
    ChangedLayout,
    #[error("an access breaks what its alias class or immutability promises")]
    BrokenPromise,
    #[error("division by zero, or of the least integer by -1")]
    Division,
    #[error("a call of something that is no function, or with the wrong types")]
    WrongCallee,
    #[error("memory is freed that `malloc` did not give, or that was freed before")]
    NoBlock,
    #[error("a call of C that is a leaf calls back")]
    LeafCallsBack,
    #[error("`unreachable` or `@llvm.trap` is reached, or an assumption is false")]
    Unreachable,
}
