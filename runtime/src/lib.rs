//! Sidle, a managed runtime: a small language and LLVM-style IR, explicit statepoints, an x86-64 JIT and moving
//! collectors.
//!
//! A [`Builder`] takes settings and host functions, and compiles source or [IR](ir) to a [`Runtime`]. A [`Handle`]
//! holds a value of the program between calls, and an [`Error`] says why a call failed.
//!
//! ```
//! let source = r#"
//!     extern fn shout(text: string) -> string;
//!     fn greet(name: string) -> string { shout("hello, {name}") }"#;
//! let mut runtime = sidle::Runtime::builder()
//!     .function("shout", |_, text: String| Ok(text.to_uppercase()))
//!     .compile("greet.sid", source)?;
//! assert_eq!(runtime.call::<String>("greet", "Ada")?, "HELLO, ADA");
//! # Ok::<(), sidle::Error>(())
//! ```
//!
//! The default feature `cli` builds the `sidle` command, which an embedder does not need. It includes the feature `gdb`,
//! which lets a debugger see compiled code.

#![deny(missing_docs, clippy::print_stdout, clippy::print_stderr)]

mod c_names;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod command;
mod embedding;
#[cfg(feature = "gdb")]
mod gdb;

#[cfg(doctest)]
#[doc = include_str!("../../docs/embedding.md")]
mod manual {}

pub use embedding::{
    Access, Builder, Caller, Collector, Error, ErrorKind, FromValues, Handle, Interrupter, IntoValues, Reference,
    Runtime, TypedFunction, ir,
};
