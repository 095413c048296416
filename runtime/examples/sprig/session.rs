//! A runtime, and the compiler that feeds it.

use std::{fmt, io};

use sidle::ir::Module;
use sidle::{Builder, ErrorKind, Runtime};

use super::compiler::{Compiler, ENTRY};
use super::parser::parse;
use super::syntax::Mistake;

const PRELUDE: (&str, &str) = ("prelude.sprig", include_str!("prelude.sprig"));

pub struct Session {
    compiler: Compiler,
    pub runtime: Runtime,
}

/// Each string is whole lines, for standard error.
#[derive(Debug, PartialEq)]
pub enum Failure {
    Error(String),
    /// More text could mend it.
    Unfinished(String),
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
        let mut session = Session { compiler: Compiler::default(), runtime: builder.start()? };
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

    /// An input ends with the first line that leaves nothing unfinished. Only `exit` and the last line end the loop.
    pub fn repl(&mut self, mut lines: impl io::BufRead, mut log: impl io::Write, prompts: bool) -> Result<(), Failure> {
        let (mut input, mut number) = (Vec::new(), 1);
        loop {
            if prompts {
                write!(log, "{}", if input.is_empty() { "> " } else { "| " }).map_err(failure)?;
            }
            let is_last = lines.read_until(b'\n', &mut input).map_err(failure)? == 0;
            match self.evaluate(&format!("input {number}"), &String::from_utf8_lossy(&input)) {
                Err(Failure::Unfinished(_)) if !is_last => continue,
                Err(Failure::Error(text) | Failure::Unfinished(text)) => write!(log, "{text}").map_err(failure)?,
                ended => ended?,
            }
            if is_last {
                return Ok(());
            }
            (input, number) = (Vec::new(), number + 1);
        }
    }
}

fn translate(compiler: &mut Compiler, files: &[(&str, &str)]) -> Result<Module, Failure> {
    let placed = |file: &str, Mistake { at, message, is_unfinished }| {
        let text = format!("{file}:{}:{}: {message}\n", at.line, at.column);
        if is_unfinished { Failure::Unfinished(text) } else { Failure::Error(text) }
    };
    let mut parsed = Vec::new();
    for &(file, source) in files {
        parsed.push((file, parse(source).map_err(|mistake| placed(file, mistake))?));
    }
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
