//! The public API. It is released for good, so it shows none of the other modules' types.

mod access;
mod builder;
mod compile;
mod error;
mod function;
mod handle;
mod interrupter;
pub mod ir;
mod names;
mod program;
mod runtime;
mod signature;
mod streams;
mod values;

pub use access::Access;
pub use builder::{Builder, Collector};
pub use error::{Error, ErrorKind};
pub use function::TypedFunction;
pub use handle::{Handle, Reference};
pub use interrupter::Interrupter;
pub use program::Caller;
pub use runtime::Runtime;
pub use values::{FromValues, IntoValues};
