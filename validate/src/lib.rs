//! Looks for faults in the compiler and the collector by running programs in several ways, which must all agree.
//!
//! | Module | Job |
//! |---|---|
//! | [`interpreter`] | The reference interpreter, which says what IR means |
//! | [`linked`] | Runs a whole program in it, with the runtime's built-ins and the C that can be repeated |
//! | [`modes`] | The modes of the JIT, and what is seen of a run in one |
//! | [`golden`] | Holds a program to its expected output, in every mode |
//! | [`validation`] | Compares a module before and after the rewrite, or any passes |
//! | [`fuzz`] | Generates programs, compares their runs, and shrinks what differs |
//!
//! This crate does not know the command. A caller hands it the way to start a process and to learn of an interrupt.

#![deny(unsafe_code, clippy::print_stdout, clippy::print_stderr)]

mod behaviour;
pub mod fuzz;
pub mod golden;
pub mod interpreter;
pub mod linked;
pub mod modes;
pub mod validation;
