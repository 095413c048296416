//! Reading the user's file, and writing a listing.

use std::io::{self, Write};
use std::path::Path;

use sidle_ir::Diagnostic;

use super::Failure;
use crate::pipeline::{Input, Language};

pub fn read(path: &Path) -> Result<Input, Failure> {
    let name = path.display().to_string();
    let bytes = std::fs::read(path).map_err(|error| Failure::usage(format!("cannot read {name}: {error}")))?;
    let language = Language::of(path);
    match String::from_utf8(bytes) {
        Ok(text) => Ok(Input { name, text, language }),
        Err(error) => {
            let shown = Input { name, text: String::from_utf8_lossy(error.as_bytes()).into_owned(), language };
            let at = error.utf8_error().valid_up_to();
            let found = Diagnostic::new(at..at, "this byte is not valid UTF-8").with_help("save the file as UTF-8");
            Err(Failure::compiling(&shown, vec![found].into()))
        }
    }
}

/// A path of `-` is IR on standard input.
pub fn read_or_standard_input(path: &Path) -> Result<Input, Failure> {
    if path != Path::new("-") {
        return read(path);
    }
    let text = io::read_to_string(io::stdin())
        .map_err(|error| Failure::usage(format!("cannot read standard input: {error}")))?;
    Ok(Input { name: "<stdin>".to_owned(), text, language: Language::Ir })
}

/// Returns the exit status.
pub fn print_listing(listing: &str) -> Result<u8, Failure> {
    let mut output = io::stdout().lock();
    output.write_all(listing.as_bytes()).and_then(|()| output.flush()).map(|()| 0).or_else(Failure::writing_output)
}
