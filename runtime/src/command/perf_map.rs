//! `--perf-map`: code that `perf` can name and unwind.

use std::fs::{self, File};
use std::io::Write;

use sidle_gc::Config;
use sidle_jit::{Code, Options};

use crate::pipeline::{self, CompileError, Input, Level};

/// Compiles with frame pointers, and writes the names where `perf` looks for them.
pub fn compile(input: &Input, level: Level, heap: &Config) -> Result<Code, CompileError> {
    let lowered = pipeline::lower(input.program()?, level)?;
    let options = Options { frame_pointers: true, ..lowered.jit_options(heap.collector, heap.verify) };
    let code = lowered.generate(&options)?;
    let mut map = String::new();
    code.write_perf_map(&mut map).expect("a string takes any text");
    let path = format!("/tmp/perf-{}.map", std::process::id());
    // What is there is from an earlier process with this id, or is a link that must not be followed.
    _ = fs::remove_file(&path);
    File::create_new(&path)
        .and_then(|mut file| file.write_all(map.as_bytes()))
        .map_err(|error| CompileError::Resources(format!("cannot write {path}: {error}")))?;
    Ok(code)
}
