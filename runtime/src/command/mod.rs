//! The `sidle` command. Standard output belongs to the program or the listing; all else goes to standard error.

mod bench;
mod emit;
mod explain;
mod failure;
mod files;
mod fuzz;
mod modes;
mod opt;
mod options;
mod out_of_memory;
mod output;
mod perf_map;
mod progress;
mod run;
mod stats;
mod test;
mod validate;
mod verify;

use std::path::PathBuf;
use std::process::ExitCode;
use std::thread;

use clap::{CommandFactory, Parser, Subcommand};

use failure::Failure;
pub use out_of_memory::ExitWhenFull;
use output::print_listing;
#[cfg(test)]
pub(crate) use run::exit_status;

const EXAMPLES: &str = "\
Examples:
  sidle run program.sid 10                         Run a program with an argument
  sidle run --gc semispace --gc-stress front.ll    Move every object at every safepoint
  sidle emit --stage asm program.sid               See the machine code and its stack maps
  sidle opt --passes rs4gc in.ll | sidle verify -  Rewrite IR, and check the result";

/// A managed runtime with explicit statepoints and a moving collector.
///
/// A file that ends in `.ll` is IR, and any other is Sidle source.
#[derive(Parser)]
#[command(name = "sidle", version, after_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Compile a program and run it
    Run(run::Run),
    /// Report every error that `run` would find before running
    Check {
        /// Sidle source, or IR if it ends in `.ll`
        file: PathBuf,
    },
    /// Print a stage of compilation
    Emit(emit::Emit),
    /// Write a page of each function's source, IR after each pass, machine code and stack maps
    Explain(explain::Explain),
    /// Run chosen passes and print the IR
    Opt(opt::Opt),
    /// Find the uses of unrelocated pointers in IR that has statepoints
    Verify(verify::Verify),
    /// Look for relocation faults, or for what some passes break, by running
    Validate(validate::Validate),
    /// Run programs in every mode, and compare what they print with their `.out` files
    Test(test::Test),
    /// Generate programs, compare the interpreter with the JIT on each, and shrink what differs
    Fuzz(fuzz::Fuzz),
    /// Run a program repeatedly, and report its times, pauses and memory
    Bench(bench::Bench),
    /// Print a script that makes a shell complete these commands
    #[command(after_help = "Example:\n  source <(sidle completions bash)")]
    Completions { shell: clap_complete::Shell },
}

pub fn main() -> ExitCode {
    let Arguments { command } = Arguments::parse();
    out_of_memory::share_arenas_if_limited();
    let worker = thread::Builder::new()
        .stack_size(sidle_lang::STACK_BYTES)
        .spawn(|| command.execute().unwrap_or_else(Failure::report));
    ExitCode::from(match worker {
        Ok(worker) => worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
        Err(error) => Failure::usage(format!("cannot start: {error}")).report(),
    })
}

impl Command {
    /// Returns the exit status.
    fn execute(self) -> Result<u8, Failure> {
        match self {
            Command::Run(run) => run.execute(),
            Command::Bench(bench) => bench.execute(),
            Command::Check { file } => {
                let input = files::read(&file)?;
                input.checked().map(|_| 0).map_err(|errors| Failure::compiling(&input, errors.into()))
            }
            Command::Fuzz(fuzz) => fuzz.execute(),
            Command::Emit(emit) => emit.execute(),
            Command::Explain(explain) => explain.execute(),
            Command::Opt(opt) => opt.execute(),
            Command::Verify(verify) => verify.execute(),
            Command::Validate(validate) => validate.execute(),
            Command::Test(test) => test.execute(),
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Arguments::command(), "sidle", &mut script);
                print_listing(&String::from_utf8_lossy(&script))
            }
        }
    }
}
