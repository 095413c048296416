//! Sidle's x86-64 code generator: IR in statepoint form to an [`Artifact`] of machine code, data and stack maps.
//!
//! Each function goes through selection, register allocation and emission on its own, and then all are linked.
//! [`compile`] runs these stages, and each is public so that a test can look between them.
//!
//! This crate knows the collector and the runtime only through `sidle_abi`. It maps no memory, and runs no pass: polls,
//! statepoints and barriers are made before it.

#![forbid(unsafe_code)]
#![deny(clippy::print_stdout, clippy::print_stderr)]

mod allocate;
mod captures;
mod checker;
mod constants;
mod dynamic_allocas;
mod earlier;
mod emit;
mod layout;
mod link;
mod lir;
#[cfg(feature = "listing")]
mod listing;
mod options;
mod registers;
mod select;
pub mod shared;
mod supported;
mod target;
mod trace;
mod wrappers;

use sidle_abi::Artifact;
use sidle_ir::Module;

pub use allocate::{Allocation, allocate};
pub use checker::check_maps;
pub use earlier::{Earlier, Position};
pub use emit::{Emitted, emit};
pub use layout::Layout;
pub use link::link;
pub use lir::Body;
#[cfg(feature = "listing")]
pub use listing::{Listed, Listing, listings, write_assembly, write_stack_maps};
pub use options::{CNames, EmbeddedNames, Error, Host, Library, Options};
pub use select::select;
pub use supported::{Unsupported, check};
pub use trace::Trace;
pub use wrappers::define_intrinsics;

pub struct Compiled {
    pub artifact: Artifact,
    /// One for each function if [`Options::traced`] was set, or else none.
    pub traces: Vec<Trace>,
}

/// Compiles a module that passed [`check`] before its rewrite, and the safepoint verifier after it.
pub fn compile(mut module: Module, host: &Host, options: &Options) -> Result<Compiled, Error> {
    define_intrinsics(&mut module);
    let layout = Layout::new(&module, host);
    let functions = module.map_functions(|context, function| {
        let body = select(context, function, &layout, options);
        let allocation = allocate(&body);
        let emitted = emit(&body, &allocation, &layout);
        if options.check_maps {
            check_maps(context, function, &body, &allocation, &emitted, options)?;
        }
        let trace = options.traced.then(|| Trace::new(&body, &allocation, &emitted));
        Ok((emitted, trace))
    });
    let (emitted, traces): (_, Vec<_>) = functions.into_iter().collect::<Result<_, Error>>()?;
    let artifact = link(&module, emitted, &layout, host, options)?;
    Ok(Compiled { artifact, traces: traces.into_iter().flatten().collect() })
}
