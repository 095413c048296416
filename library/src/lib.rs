//! `libsidle.a`: the runtime without the compiler, behind entry points of C's.
//!
//! It has no `main`, and nothing in it runs unless it is called. So a linker leaves out what a program does not use.

mod emitted;
mod foreign;
mod images;
mod saved;

#[global_allocator]
static ALLOCATOR: sidle_launch::ExitWhenFull = sidle_launch::ExitWhenFull;
