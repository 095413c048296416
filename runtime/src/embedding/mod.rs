//! The public API. It is released for good, so it shows none of the other modules' types.

mod builder;
mod compile;
mod error;
mod handle;
pub mod ir;
mod program;
mod runtime;
mod signature;
mod values;

pub use builder::{Builder, Collector};
pub use error::{Error, ErrorKind};
pub use handle::Handle;
pub use program::Caller;
pub use runtime::Runtime;
pub use values::{FromValues, IntoValues};
