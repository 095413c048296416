//! Sidle, a managed runtime: a small language and LLVM-style IR, explicit statepoints, an x86-64 JIT and moving
//! collectors.
//!
//! This crate joins the others. It alone knows both compiled frames and the heap, and only its command prints.

mod builtins;
#[doc(hidden)]
pub mod command;
mod execution;
mod fuzz;
mod interpreted;
mod pages;
mod pauses;
mod pipeline;
mod stop;
mod validate;
