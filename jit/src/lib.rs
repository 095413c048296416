//! Sidle's x86-64 code generator: IR in statepoint form to machine code with stack maps.
//!
//! Each function goes through selection, register allocation and emission on its own, and then all are linked.
//!
//! This crate knows the collector only through `sidle_abi`, and the runtime only through [`Host`]. It runs no
//! pass: polls, statepoints and barriers are made before it.

mod allocate;
mod cards;
mod checker;
mod code;
mod constants;
mod detours;
mod emit;
mod helpers;
mod host;
mod link;
mod lir;
mod listing;
mod map_table;
mod perf_map;
#[cfg(feature = "planted-faults")]
mod planted;
mod positions;
mod registers;
mod reused_allocas;
mod select;
mod stack_map;
mod supported;
mod trace;
mod wrappers;

use cranelift_entity::EntitySet;
use sidle_ir::{Context, Function, Module, Symbol};

use emit::Emitted;
use link::data::DataLayout;

pub use cards::{Cards, SetCards};
pub use code::{Code, ThreadLocals};
pub use host::{Host, Imports, SlowPaths};
pub use listing::{Listed, Listing};
#[cfg(feature = "planted-faults")]
pub use planted::PlantedFault;
pub use positions::SourceFrame;
pub use stack_map::{Frame, Root, RootTable, StackMap};
pub use supported::{Unsupported, check};

#[derive(Clone, Copy, Default)]
pub struct Options {
    /// Keeps which IR value each instruction and each root comes from, for [`Code::listings`].
    pub traced: bool,
    /// Lets allocations with no call between them share one test for room, and so one safepoint.
    pub merge_allocations: bool,
    /// The statepoints are not from Sidle's rewrite, so unrelocated pointers may be compared.
    pub foreign_statepoints: bool,
    /// Checks each function's register allocation and stack maps.
    pub check_maps: bool,
    /// Gives up `rbp` to a chain of frames that a profiler can follow.
    pub frame_pointers: bool,
    #[cfg(feature = "planted-faults")]
    pub planted: Option<PlantedFault>,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("wrong stack map or register allocation in @{function}: {finding}")]
    WrongMap { function: String, finding: String },
    #[error("cannot map memory for the program's code: {0}")]
    Memory(#[from] std::io::Error),
}

/// Compiles a module that passed [`check`] before its rewrite, and the safepoint verifier after it.
pub fn compile(mut module: Module, host: &Host, options: &Options) -> Result<Code, Error> {
    wrappers::define_intrinsics(&mut module);
    let linkable = Linkable::new(&module, host);
    let emitted = module.map_functions(|context, function| compile_function(context, function, &linkable, options));
    let emitted = emitted.into_iter().collect::<Result<_, _>>()?;
    Ok(link::link(&module, emitted, &linkable, options.frame_pointers)?)
}

fn compile_function(
    context: &Context,
    function: &mut Function,
    linkable: &Linkable<'_>,
    options: &Options,
) -> Result<Emitted, Error> {
    let body = select::select(context, function, linkable, options);
    let allocation = allocate::allocate(&body);
    #[cfg(feature = "planted-faults")]
    let allocation = options.planted.iter().fold(allocation, |sound, fault| fault.damage_allocation(sound));
    let emitted = emit::emit(&body, &allocation, &linkable.layout);
    #[cfg(feature = "planted-faults")]
    let emitted = options.planted.iter().fold(emitted, |sound, fault| fault.damage_maps(&body, &allocation, sound));
    if options.check_maps {
        checker::check(function, &body, &allocation, &emitted, options.foreign_statepoints).map_err(|found| {
            let since = found
                .safepoint
                .map(|safepoint| format!(", since the safepoint on line {}", function.line_of(safepoint)));
            let finding =
                format!("on line {}, {}{}", function.line_of(found.at), found.message, since.unwrap_or_default());
            Error::WrongMap { function: context.symbols[function.symbol].name.clone(), finding }
        })?;
    }
    Ok(Emitted { trace: options.traced.then(|| Box::new(trace::Trace::new(&body, &allocation, &emitted))), ..emitted })
}

/// Where each function symbol gets its code from, and where each global lies.
struct Linkable<'a> {
    host: &'a Host,
    defined: EntitySet<Symbol>,
    layout: DataLayout,
}

impl Linkable<'_> {
    fn new<'a>(module: &Module, host: &'a Host) -> Linkable<'a> {
        Linkable { host, defined: module.defined(), layout: DataLayout::new(module) }
    }

    fn is_defined(&self, symbol: Symbol) -> bool {
        self.defined.contains(symbol)
    }
}
