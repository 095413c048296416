//! `sidle emit`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use sidle_driver::input::Input;
use sidle_driver::pipeline::{self, CompileError};
use sidle_ir::text;
use sidle_jit::Host;

use super::failure::compiling;
use super::options::CompileOptions;
use super::output::print_listing;
use super::{Failure, files};

#[derive(Args)]
#[command(after_help = "Examples:
  sidle emit --stage statepoints program.sid
  sidle emit --stage asm -O0 front.ll")]
pub struct Emit {
    /// What to print
    #[arg(long)]
    stage: Stage,
    /// Sidle source, or IR if it ends in `.ll`
    file: PathBuf,
    #[command(flatten)]
    compile: CompileOptions,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Stage {
    /// IR, as the front end made it
    Ir,
    /// IR after the optimiser
    Optimized,
    /// IR with polls, statepoints and relocates
    Statepoints,
    /// Machine code, with source lines and stack maps
    Asm,
    /// The roots at each safepoint
    Stackmaps,
    /// IR for LLVM's `llc`, whose object links with libsidle.a
    Llvm,
}

impl Emit {
    pub fn execute(self) -> Result<u8, Failure> {
        let input = files::read(&self.file)?;
        print_listing(&self.listing(&input).map_err(|error| compiling(&input, error))?)
    }

    fn listing(&self, input: &Input) -> Result<String, CompileError> {
        let CompileOptions { level, collector } = self.compile;
        let (mut module, host) = match self.stage {
            Stage::Llvm => (input.for_linker()?, Host::default()),
            _ => input.for_listing()?,
        };
        match self.stage {
            Stage::Ir => Ok(text::print(&module)),
            Stage::Optimized => {
                pipeline::optimise(&mut module, level);
                Ok(text::print(&module))
            }
            Stage::Statepoints => Ok(text::print(&pipeline::lower(module, level)?.module)),
            Stage::Llvm => Ok(pipeline::lower(module, level)?.for_llc(collector.name, collector.barrier_spec())),
            Stage::Asm | Stage::Stackmaps => {
                let artifact = pipeline::lower(module, level)?.generate(collector.barrier_spec(), &host)?;
                let mut listing = String::new();
                let written = if self.stage == Stage::Asm {
                    sidle_jit::write_assembly(&artifact, &mut listing)
                } else {
                    sidle_jit::write_stack_maps(&artifact, &mut listing)
                };
                written.expect("a string takes any text");
                Ok(listing)
            }
        }
    }
}
