//! Links an object with the runtime, and puts the executable in its place in one step.

use std::env;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use sidle_elf::Linkable;
use sidle_launch::output::{Output, cannot_write, refuse_program};
use sidle_vm::builtins::streams::descriptor_named;

use super::Failure;
use super::process::{children, interrupts};

static LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/libsidle.a"));

const LINKER_FLAGS: [&str; 5] = ["--gc-sections", "--as-needed", "-znoexecstack", "-zrelro", "-znow"];
const KEPT_ERROR_BYTES: usize = 16 << 10;

pub fn carried_library() -> Result<&'static [u8], Failure> {
    let missing = || Failure::usage("this sidle was built without libsidle.a; install it from a whole checkout");
    Some(LIBRARY).filter(|archive| !archive.is_empty()).ok_or_else(missing)
}

pub struct Destination<'a> {
    path: &'a Path,
    /// A pipe, a device or one of the process's own descriptors, which must be written and not replaced.
    is_stream: bool,
}

impl Destination<'_> {
    /// `program` has the files that must not be overwritten.
    pub fn new<'a>(path: &'a Path, program: &[&Path]) -> Result<Destination<'a>, Failure> {
        refuse_program(path, program)?;
        let existing = fs::metadata(path).ok();
        if existing.as_ref().is_some_and(fs::Metadata::is_dir) {
            return Err(cannot_write(path, io::Error::other("it is a folder; name a file in it")));
        }
        let is_stream = descriptor_named(path).is_some() || existing.is_some_and(|it| !it.is_file());
        Ok(Destination { path, is_stream })
    }

    /// An older file stays as it is unless this succeeds, and whoever is running it is not disturbed.
    pub fn link(&self, linkable: &Linkable) -> Result<(), Failure> {
        let archive = carried_library()?;
        interrupts::defer();
        let cannot_prepare = |error| cannot_write(&env::temp_dir(), error);
        let scratch = tempfile::tempdir().map_err(cannot_prepare)?;
        let [object, library, linked] = ["program.o", "libsidle.a", "program"].map(|name| scratch.path().join(name));
        fs::write(&object, &linkable.object).and_then(|()| fs::write(&library, archive)).map_err(cannot_prepare)?;
        run_linker([&object, &library], &linkable.flags, &linked)?;
        let executable =
            fs::read(&linked).map_err(|error| Failure::usage(format!("the linker wrote nothing: {error}")))?;
        match self.is_stream {
            true => Output::open(self.path, &[])?.write(executable),
            false => self.replace(&executable).map_err(|error| cannot_write(self.path, error)),
        }
    }

    /// A file can be renamed only within its file system, so it is written beside its place.
    fn replace(&self, executable: &[u8]) -> io::Result<()> {
        let create = |path: &Path| File::options().write(true).create_new(true).mode(0o777).open(path);
        let mut new = tempfile::Builder::new().make_in(Path::new(".").join(self.path).with_file_name(""), create)?;
        new.as_file_mut().write_all(executable)?;
        // It cannot be run while it is open for writing.
        Ok(new.into_temp_path().persist(self.path)?)
    }
}

fn run_linker(inputs: [&Path; 2], flags: &[String], output: &Path) -> Result<(), Failure> {
    let name = env::var_os("SIDLE_CC").filter(|name| !name.is_empty()).unwrap_or_else(|| "cc".into());
    let mut cc = Command::new(&name);
    cc.args(LINKER_FLAGS.into_iter().chain(flags.iter().map(String::as_str)).map(|flag| format!("-Wl,{flag}")));
    // At a low address, a static object could be mistaken for a front end's tagged integer.
    cc.arg("-pie");
    // One library fewer to load.
    cc.arg("-static-libgcc");
    cc.args(inputs).args(["-pthread", "-lm", "-ldl", "-lrt", "-o"]).arg(output).stdin(Stdio::null());
    // Its own scratch files then go with ours, even if it is interrupted.
    cc.env("TMPDIR", output.with_file_name(""));
    let name = name.display();
    let ended = children::run(&mut cc, Duration::MAX, None, KEPT_ERROR_BYTES).map_err(|error| match error.kind() {
        ErrorKind::NotFound => Failure::usage(format!(
            "cannot find `{name}`, which links executables; install a C compiler such as gcc, or name one in SIDLE_CC"
        )),
        _ => Failure::usage(format!("cannot run `{name}`: {error}")),
    })?;
    match ended.status.success() {
        _ if interrupts::has_come() => Err(Failure::interrupted()),
        true => Ok(()),
        false => {
            Err(Failure::usage(format!("`{name}` could not link ({})\n{}", ended.status, ended.errors).trim_end()))
        }
    }
}
