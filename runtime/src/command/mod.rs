//! The `sidle` command. Standard output belongs to the program or the listing; all else goes to standard error.

mod allocator;
mod bench;
mod build;
mod emit;
mod explain;
mod failure;
mod files;
mod fuzz;
mod launcher;
mod library;
mod linker;
mod links;
mod opt;
mod options;
mod perf_map;
mod process;
mod progress;
mod replay;
mod run;
mod running;
mod spelling;
mod test;
mod validate;
mod verify;

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::ExitCode;
use std::thread;

use clap::{CommandFactory, Parser, Subcommand};
pub use sidle_launch::ExitWhenFull;
use sidle_launch::output;

use failure::{BAD_INPUT, Failure, tell};
use output::print_listing;
use process::interrupts;
use running::{ORDINARY_STACK_BYTES, compiler_stack_bytes};

const EXAMPLES: &str = "\
Examples:
  sidle run program.sid 10                         Run a program with an argument
  sidle run --gc semispace --gc-stress front.ll    Move every object at every safepoint
  sidle build program.sid -o program               Write an executable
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
    /// Write an executable that needs neither Sidle nor the source
    Build(build::Build),
    /// Write libsidle.a and sidle.h, for objects that `llc` or a C compiler makes
    Library(library::Library),
    /// Report every error that `run` would find before running
    Check {
        /// Sidle source, or IR if it ends in `.ll`
        file: PathBuf,
        #[command(flatten)]
        links: links::Links,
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
    let command = match Arguments::try_parse() {
        Ok(Arguments { command }) => command,
        Err(answer) => return explain_usage(&answer).unwrap_or_else(Failure::report).into(),
    };
    if matches!(&command, Command::Run(run) if run.gdb) {
        interrupts::leave_to_debugger();
    }
    allocator::tune_for_compiling();
    sidle_gc::prepare_for_crossings();
    // These compile on another thread, whose large stack is given back before the program runs.
    let runs_a_program = matches!(command, Command::Run(_) | Command::Bench(_));
    let worker =
        thread::Builder::new().stack_size(if runs_a_program { ORDINARY_STACK_BYTES } else { compiler_stack_bytes() });
    let error = interrupts::supervise(worker, || command.execute().unwrap_or_else(Failure::report));
    Failure::cannot_start(error).report().into()
}

/// Prints help, the version or what is wrong with the arguments. Left to itself, `clap` ignores a failure to write.
fn explain_usage(answer: &clap::Error) -> Result<u8, Failure> {
    match answer.use_stderr() {
        true if io::stderr().is_terminal() => _ = answer.print(),
        true => tell(&answer.render().to_string()),
        false if io::stdout().is_terminal() => return answer.print().map(|()| 0).map_err(Failure::writing_output),
        false => return print_listing(&answer.render().to_string()),
    }
    Ok(BAD_INPUT)
}

impl Command {
    /// Returns the exit status.
    fn execute(self) -> Result<u8, Failure> {
        match self {
            Command::Run(run) => run.execute(),
            Command::Build(build) => build.execute(),
            Command::Library(library) => library.execute(),
            Command::Bench(bench) => bench.execute(),
            Command::Check { file, links } => {
                let input = links.join(files::read(&file)?)?;
                input.checked().map(|_| 0).map_err(|errors| failure::compiling(&input, errors.into()))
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
