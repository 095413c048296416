//! Builds IR, for a front end that wants a JIT and a moving collector.
//!
//! Write code as if objects never moved. Sidle finds the references by their [type](Type::Ref), keeps track of them
//! across every call and allocation, and adds the write barriers and the stack checks.
//!
//! | For | See |
//! |---|---|
//! | Tagged integers | [`Body::convert`], [`Constant::Int`], [`Body::checked`] |
//! | Layouts and static objects | [`Constant::Layout`], [`Storage`], [`Body::allocate_with_layout`], [`Body::layout`] |
//! | Closures and tail calls | [`Body::module`], [`Attribute::TailCalls`], [`Body::tail_call`] |
//! | Exceptions | [`Body::throw`], [`Body::unwind_to`], [`Body::catch`] |
//! | What C or an earlier module defines | [`Module::declare_with`], [`Module::declare_global`] |
//! | Copies, allocas and atomics | [`Body::copy`], [`Body::alloca`], [`Body::exchange`] |
//! | Arrays, handles, pinning, finalisers and LLVM's intrinsics | [`Body::intrinsic`] |
//!
//! The example `sprig` is a whole language on this builder. [Text](crate::Builder::compile_ir) can also say what only
//! C compilers write, such as `indirectbr` and weak symbols.
//!
//! ```
//! use sidle::ir::{Module, Type};
//!
//! // Makes an object of one number, collects, and reads the number from wherever the object now is.
//! let mut module = Module::new("boxes.mine");
//! let collect = module.declare("sidle_gc", &[], None);
//! let round_trip = module.declare("round_trip", &[Type::Int], Some(Type::Int));
//! module.define(round_trip, |body| {
//!     let (object, slot, number) = (body.allocate(0, 0, 1), body.int(0), body.parameter(0));
//!     body.store(object, slot, number);
//!     body.call(collect, &[]);
//!     let result = body.load(Type::Int, object, slot);
//!     body.ret(Some(result));
//! });
//!
//! // SAFETY: the object has a slot 0, which holds an integer.
//! let mut runtime = unsafe { sidle::Runtime::builder().compile_module(&module) }?;
//! assert_eq!(runtime.call::<i64>("round_trip", 7)?, 7);
//! # Ok::<(), sidle::Error>(())
//! ```

/// An example that builds a function of the argument 5, and runs it. Its lines leave `result` for it to return.
macro_rules! example {
    ($($line:literal)+ => $ty:ident $expected:literal) => {
        concat!(
            "```\n# use sidle::ir::*;\n# let mut module = Module::new(\"a.mine\");\n",
            "# let this = module.declare(\"this\", &[Type::Int], Some(Type::", stringify!($ty), "));\n",
            "# module.define(this, |body| {\n",
            $($line, "\n",)+
            "body.ret(Some(result)); // ", stringify!($expected), "\n# });\n",
            "# let mut runtime = unsafe { sidle::Runtime::builder().compile_module(&module) }.unwrap();\n",
            "# assert_eq!(runtime.call(\"this\", 5).ok(), Some(", stringify!($expected), "));\n```"
        )
    };
}

mod body;
mod calls;
mod functions;
mod globals;
mod memory;
mod module;
mod operators;

pub use body::{Block, Body, Value, Variable};
pub use calls::Callee;
pub use functions::{Attribute, Function};
pub use globals::{Constant, Global, Storage};
pub use memory::Access;
pub use module::Module;
pub use operators::{Composite, Operator, Type};
