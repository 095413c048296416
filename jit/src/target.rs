//! What a function's code may refer to outside itself.

use sidle_abi::Shape;
use sidle_abi::artifact::Helper;
use sidle_ir::Symbol;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    Symbol(Symbol),
    Helper(Helper),
    Stub(Stub),
}

/// Each from `Poll` to `Remember` is called from a slow path, with its argument and result in the scratch register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stub {
    /// The way in from the runtime.
    Enter,
    /// Returns from `Enter`, from any depth.
    Unwind,
    /// Where every thunk leads.
    CallHost,
    Poll,
    StackOverflow,
    Reserve,
    AllocateReferences,
    AllocateWords,
    AllocateBytes,
    AllocateLaidOut,
    FindKey,
    RememberIfTraced,
    Remember,
}

impl Stub {
    pub fn array_of(shape: Shape) -> Stub {
        match shape {
            Shape::References => Stub::AllocateReferences,
            Shape::Bytes => Stub::AllocateBytes,
            Shape::Words | Shape::Record | Shape::LaidOut => Stub::AllocateWords,
        }
    }
}
