//! What a function's code may refer to outside itself.

use sidle_abi::Shape;
use sidle_abi::artifact::Helper;
use sidle_ir::Symbol;
use sidle_ir::system_v::Prototype;

use crate::registers::RegisterSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    /// A function's code, or a global.
    Symbol(Symbol),
    /// What IR knows as a symbol's address: a function's C entry, if it has one.
    Address(Symbol),
    /// The word that holds the address of something of C's.
    Import(Symbol),
    Helper(Helper),
    Stub(Stub),
    /// An index into the function's adapters, or once it is linked into the module's.
    Adapter(u32),
    /// The stub for the C entries of one type.
    FromC(u32),
}

/// What a call enters. Where that is by an address, it is the call's last use.
#[derive(Clone, Copy, Debug)]
pub enum Callee {
    Direct(Target),
    /// By an address of compiled code.
    Indirect,
    /// By an address that may be C's, and then through this adapter.
    Any {
        adapter: u32,
    },
    /// By an address of C's, through this adapter.
    Adapted {
        adapter: u32,
    },
    /// With the arguments already where C wants them.
    C(InlineCall),
}

#[derive(Clone, Copy, Debug)]
pub struct InlineCall {
    pub symbol: Symbol,
    pub is_leaf: bool,
    /// How many arguments are in float registers, which a variadic function is told.
    pub floats: u32,
    pub stack_bytes: u32,
    /// Values other than roots may stay in these.
    pub preserved: RegisterSet,
}

/// A stub that takes a call in compiled code's convention, and makes it in C's.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Adapter {
    pub prototype: Prototype,
    pub is_leaf: bool,
}

impl Callee {
    /// The registers that outlast the call.
    pub fn preserved(self) -> RegisterSet {
        if let Callee::C(call) = self { call.preserved } else { RegisterSet::EMPTY }
    }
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
    /// Where the stub of an embedder's function leads, with its index in the scratch register.
    HostFunction,
    /// The slow path of a crossing to C or from it.
    Cross,
    /// Where every call from C leads.
    CallBack,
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
