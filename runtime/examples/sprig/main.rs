//! Sprig, a small ML with types that are checked at run time. It builds IR, and so gets an optimiser, a JIT and a
//! moving collector: nothing here names a root, a barrier or a safepoint. `tour.sprig` shows the language.
//!
//! Read `values.rs` first, and then `functions.rs`.

mod compiler;
mod expressions;
mod foreign;
mod functions;
mod lexer;
mod operators;
mod parser;
mod records;
pub mod session;
mod syntax;
mod values;

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;
use std::sync::atomic::Ordering::Relaxed;
use std::{env, fs};

use session::{Failure, Session, compile, failure, run};
use sidle::Runtime;

const USAGE: &str = "\
usage: sprig [--gc-stress]                    read, evaluate and print; Ctrl-C interrupts, and Ctrl-D ends;
                                              a blank line ends a `fun`, or an input of several lines
       sprig [--gc-stress] FILE [ARGUMENT]..  run a program
       sprig --ir FILE                        print its IR";

fn main() -> ExitCode {
    let words = Vec::from_iter(env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()));
    match command(&words) {
        Ok(()) => ExitCode::SUCCESS,
        Err(Failure::Exit(status)) => ExitCode::from(status as u8),
        Err(Failure::Error(text)) => {
            eprint!("{text}");
            ExitCode::FAILURE
        }
    }
}

fn command(words: &[String]) -> Result<(), Failure> {
    let stress = words.first().is_some_and(|word| word == "--gc-stress");
    let builder = Runtime::builder().stress(stress);
    let read = |file: &str| fs::read_to_string(file).map_err(|error| failure(format!("cannot read {file}: {error}")));
    match &words[usize::from(stress)..] {
        [] => {
            let mut session = Session::new(&builder)?;
            let (interrupter, is_abandoned) = (session.runtime.interrupter(), session.is_abandoned.clone());
            ctrlc::set_handler(move || is_abandoned.store(!interrupter.interrupt(), Relaxed)).map_err(failure)?;
            session.repl(io::stdin().lock(), io::stderr(), io::stdin().is_terminal())
        }
        [flag] if flag == "--help" || flag == "-h" => writeln!(io::stdout(), "{USAGE}").map_err(failure),
        [flag, file] if flag == "--ir" => write!(io::stdout(), "{}", compile(file, &read(file)?)?).map_err(failure),
        [file, rest @ ..] if !file.starts_with('-') => run(&builder.arguments(rest.to_vec()), file, &read(file)?),
        _ => Err(failure(USAGE)),
    }
}
