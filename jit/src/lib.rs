//! Sidle's x86-64 code generator: IR in statepoint form to machine code with stack maps.
//!
//! Each function goes through selection, register allocation and emission on its own, and then all are linked.
//!
//! This crate knows the collector only through `sidle_gc::abi`, and the runtime only through [`Host`]. It runs no
//! pass: polls, statepoints and the choice of barriers are made before it.

#[cfg(not(all(target_arch = "x86_64", target_os = "linux")))]
compile_error!("Sidle runs only on x86-64 Linux");

mod allocate;
mod code;
mod constants;
mod emit;
mod host;
mod link;
mod lir;
mod listing;
mod positions;
mod registers;
mod select;
mod stack_map;
mod supported;

use cranelift_entity::EntitySet;
use sidle_ir::{Context, Function, Module, Symbol, Value};

pub use code::Code;
pub use host::{Host, HostFunction, SlowPaths};
pub use positions::SourceFrame;
pub use stack_map::{Frame, Root, StackMap};
pub use supported::{Unsupported, check};

/// Finds the stores of a function that need a write barrier.
pub type Barriers = dyn Fn(&Context, &Function) -> EntitySet<Value> + Sync;

#[derive(Clone, Copy, Default)]
pub struct Options<'a> {
    /// `None` for a collector that needs no barriers.
    pub barriers: Option<&'a Barriers>,
    /// Lets allocations with no call between them share one test for room, and so one safepoint.
    pub merge_allocations: bool,
    /// The statepoints are not from Sidle's rewrite, so unrelocated pointers may be compared.
    pub foreign_statepoints: bool,
}

/// Compiles a module that passed [`check`] before its rewrite, and the safepoint verifier after it.
pub fn compile(mut module: Module, host: &Host, options: &Options<'_>) -> std::io::Result<Code> {
    let linkable = Linkable::new(&module, host);
    let compile_function = |function: &mut Function| {
        let body = select::select(&module.context, function, &linkable, options);
        emit::emit(&body, &allocate::allocate(&body))
    };
    let emitted = module.functions.iter_mut().map(compile_function).collect();
    link::link(&module, emitted, &linkable)
}

/// Where each function symbol gets its code from.
struct Linkable<'a> {
    host: &'a Host,
    defined: EntitySet<Symbol>,
}

impl Linkable<'_> {
    fn new<'a>(module: &Module, host: &'a Host) -> Linkable<'a> {
        let mut defined = EntitySet::new();
        defined.extend(module.functions.iter().map(|function| function.symbol));
        Linkable { host, defined }
    }

    fn is_defined(&self, symbol: Symbol) -> bool {
        self.defined.contains(symbol)
    }
}
