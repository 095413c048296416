//! `--perf-map`: the names of compiled code, for `perf`.

use std::fs::{self, File};
use std::io::Write;

use sidle_driver::pipeline::CompileError;
use sidle_vm::Code;

/// Writes the names where `perf` looks for them.
pub fn write(code: &Code) -> Result<(), CompileError> {
    let path = format!("/tmp/perf-{}.map", std::process::id());
    // What is there is from an earlier process with this id, or is a link that must not be followed.
    _ = fs::remove_file(&path);
    File::create_new(&path)
        .and_then(|mut file| file.write_all(code.perf_map().as_bytes()))
        .map_err(|error| CompileError::Resources(format!("cannot write {path}: {error}")))
}
