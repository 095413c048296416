//! A runtime, and the compiler that feeds it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{fmt, io, mem};

use sidle::ir::Module;
use sidle::{Builder, ErrorKind, Runtime};

use super::compiler::{Compiler, ENTRY};
use super::parser::parse;
use super::syntax::Mistake;

const PRELUDE: (&str, &str) = ("prelude.sprig", include_str!("prelude.sprig"));

pub struct Session {
    compiler: Compiler,
    pub runtime: Runtime,
    /// Set from outside, to drop the lines that the REPL has read and not run.
    pub is_abandoned: Arc<AtomicBool>,
    inputs: usize,
}

/// Each string is whole lines, for standard error.
#[derive(Debug, PartialEq)]
pub enum Failure {
    Error(String),
    Exit(i64),
}

pub fn failure(message: impl fmt::Display) -> Failure {
    Failure::Error(format!("{message}\n"))
}

/// Compiles a whole program. One module holds it and the prelude, so the optimiser sees all of both.
pub fn compile(file: &str, source: &str) -> Result<Module, Failure> {
    translate(&mut Compiler::default(), &[PRELUDE, (file, source)])
}

pub fn run(builder: &Builder, file: &str, source: &str) -> Result<(), Failure> {
    execute(&mut builder.start()?, &compile(file, source)?)
}

impl Session {
    pub fn new(builder: &Builder) -> Result<Session, Failure> {
        let (compiler, is_abandoned, inputs) = Default::default();
        let mut session = Session { compiler, runtime: builder.start()?, is_abandoned, inputs };
        session.compiler.is_interactive = true;
        session.evaluate(PRELUDE.0, PRELUDE.1)?;
        Ok(session)
    }

    /// Adds one input to the running program. One that fails defines nothing.
    pub fn evaluate(&mut self, file: &str, source: &str) -> Result<(), Failure> {
        let module = translate(&mut self.compiler, &[(file, source)])?;
        execute(&mut self.runtime, &module)?;
        self.compiler.commit();
        Ok(())
    }

    /// A whole line runs at once. A `fun`, or an input of several lines, waits for a blank line or the next input.
    pub fn repl(&mut self, lines: impl io::BufRead, mut log: impl io::Write, prompts: bool) -> Result<(), Failure> {
        let is_whole = |input: &str| !input.is_empty() && !parse(input).is_err_and(|mistake| mistake.is_unfinished);
        let (mut lines, mut input) = (lines.split(b'\n'), String::new());
        loop {
            if prompts {
                write!(log, "{}", if input.is_empty() { "> " } else { "| " }).map_err(failure)?;
            }
            let Some(line) = lines.next() else { return self.submit(&mut input, &mut log) };
            let line = String::from_utf8_lossy(&line.map_err(failure)?).into_owned() + "\n";
            let is_inside = line.starts_with([' ', '\t', '#']) && !line.trim().is_empty();
            if self.is_abandoned.swap(false, Relaxed) {
                input.clear();
            } else if !(is_inside || line.starts_with("fun ") && input.starts_with("fun ")) && is_whole(&input) {
                self.submit(&mut input, &mut log)?;
            }
            input += &line;
            if input == line && !line.starts_with("fun ") && is_whole(&input) {
                self.submit(&mut input, &mut log)?;
            }
        }
    }

    fn submit(&mut self, input: &mut String, log: &mut impl io::Write) -> Result<(), Failure> {
        self.inputs += usize::from(!input.trim().is_empty());
        match self.evaluate(&format!("input {}", self.inputs), &mem::take(input)) {
            Err(Failure::Error(text)) => write!(log, "{text}").map_err(failure),
            ended => ended,
        }
    }
}

fn translate(compiler: &mut Compiler, files: &[(&str, &str)]) -> Result<Module, Failure> {
    let placed = |file: &str, it: Mistake| failure(format!("{file}:{}:{}: {}", it.at.line, it.at.column, it.message));
    let parse_file = |&(file, source)| Ok((file, parse(source).map_err(|mistake| placed(file, mistake))?));
    let parsed = files.iter().map(parse_file).collect::<Result<Vec<_>, Failure>>()?;
    compiler.compile(&parsed).map_err(|mistake| placed(&compiler.file, mistake))
}

fn execute(runtime: &mut Runtime, module: &Module) -> Result<(), Failure> {
    // SAFETY: a slot is touched only after a test of its object's layout, and code is called only after a test of its
    // arity. A program answers for its own `extern`s.
    unsafe { runtime.add_module(module) }?;
    // The prelude reports an exception itself.
    if runtime.call(ENTRY, ())? { Ok(()) } else { Err(Failure::Error(String::new())) }
}

/// Such as stack overflow, an interrupt, or a C function that does not exist.
impl From<sidle::Error> for Failure {
    fn from(error: sidle::Error) -> Failure {
        match error.kind() {
            ErrorKind::Exit(status) => Failure::Exit(status),
            _ => Failure::Error(format!("{error}\n{}", error.backtrace())),
        }
    }
}
