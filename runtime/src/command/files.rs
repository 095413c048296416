//! Reading the user's file.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use sidle_driver::input::{Input, Language};
use sidle_ir::Diagnostic;
use sidle_vm::builtins::streams::{Blocking, descriptor_named};

use super::Failure;
use super::failure::compiling;
use crate::c_names;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub fn read(path: &Path) -> Result<Input, Failure> {
    read_copy(path, path)
}

/// Reads what is at `path` as if it were the file `original`.
pub fn read_copy(original: &Path, path: &Path) -> Result<Input, Failure> {
    let (name, language) = (original.display().to_string(), Language::of(original));
    if descriptor_named(path) == Some(libc::STDIN_FILENO) {
        return read_from(name, language, Blocking(io::stdin()));
    }
    let file = File::open(path).map_err(|error| cannot_read(&name, error))?;
    // A pipe or a device has no length, and is found to be too large only by reading it.
    refuse_if_large(&name, language, file.metadata().map_or(0, |metadata| metadata.len() as usize))?;
    read_from(name, language, file)
}

/// A path of `-` is IR on standard input.
pub fn read_or_standard_input(path: &Path) -> Result<Input, Failure> {
    if path == Path::new("-") {
        read_from("<stdin>".to_owned(), Language::Ir, Blocking(io::stdin()))
    } else {
        read(path)
    }
}

fn read_from(name: String, language: Language, source: impl Read) -> Result<Input, Failure> {
    let mut bytes = Vec::new();
    source.take(language.most_bytes() as u64 + 1).read_to_end(&mut bytes).map_err(|error| cannot_read(&name, error))?;
    refuse_if_large(&name, language, bytes.len())?;
    // An editor does not show the mark, so it must not count as a column.
    if bytes.starts_with(BYTE_ORDER_MARK) {
        bytes.drain(..BYTE_ORDER_MARK.len());
    }
    match String::from_utf8(bytes) {
        Ok(text) => Ok(Input { c_names: Some(c_names::of(Arc::default())), ..Input::new(name, text, language) }),
        Err(error) => {
            let shown = Input::new(name, String::from_utf8_lossy(error.as_bytes()).into_owned(), language);
            let at = error.utf8_error().valid_up_to();
            let found = Diagnostic::new(at..at, "this byte is not valid UTF-8").with_help("save the file as UTF-8");
            Err(compiling(&shown, vec![found].into()))
        }
    }
}

fn refuse_if_large(name: &str, language: Language, bytes: usize) -> Result<(), Failure> {
    if bytes <= language.most_bytes() {
        return Ok(());
    }
    Err(Failure::usage(format!("{name} is larger than {} MiB, which is the limit", language.most_bytes() >> 20)))
}

fn cannot_read(name: &str, error: io::Error) -> Failure {
    Failure::usage(format!("cannot read {name}: {error}"))
}
