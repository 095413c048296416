//! A scratch folder to run the command in.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};

use tempfile::TempDir;

pub const STRESS_MODES: [&[&str]; 2] = [&["--gc-stress", "--gc-verify"], &["--gc", "semispace", "--gc-stress"]];

pub struct Sandbox(TempDir);

#[derive(Debug)]
pub struct Ran {
    /// `None` after a signal.
    pub status: Option<i32>,
    pub out: String,
    pub err: String,
}

pub fn project_path(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(relative)
}

/// Fails only after so long that something must be stuck.
#[track_caller]
pub fn wait_until(mut is_so: impl FnMut() -> bool) {
    let started = Instant::now();
    while !is_so() {
        assert!(started.elapsed() < Duration::from_secs(120), "it never came about");
        std::thread::sleep(Duration::from_millis(5));
    }
}

impl Sandbox {
    pub fn with(files: &[(&str, &str)]) -> Sandbox {
        let sandbox = Sandbox(TempDir::new().unwrap());
        files.iter().for_each(|(name, text)| fs::write(sandbox.path(name), text).unwrap());
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_sidle"));
        command.args(arguments).current_dir(self.0.path());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// Runs a line of bash, in which `sidle` is the command, and a pipeline fails if any of its parts does.
    pub fn shell(&self, script: &str) -> Ran {
        let script = format!("sidle() {{ \"$0\" \"$@\"; }}; {script}");
        let mut shell = Command::new("bash");
        shell.args(["-o", "pipefail", "-c", &script, env!("CARGO_BIN_EXE_sidle")]).current_dir(self.0.path());
        shell.stdin(Stdio::null()).output().unwrap().into()
    }

    pub fn sidle(&self, arguments: &[&str]) -> Ran {
        self.sidle_with_input(arguments, "")
    }

    pub fn sidle_with_input(&self, arguments: &[&str], input: &str) -> Ran {
        let mut child = self.command(arguments).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        child.wait_with_output().unwrap().into()
    }
}

impl From<Output> for Ran {
    fn from(output: Output) -> Ran {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Ran { status: output.status.code(), out: text(output.stdout), err: text(output.stderr) }
    }
}

/// Runs `source` as `main.sid`.
pub fn run(source: &str, options: &[&str]) -> Ran {
    Sandbox::with(&[("main.sid", source)]).sidle(&[&["run", "main.sid"], options].concat())
}

/// What `--stats-json` says of a run of `source`.
pub fn stats(source: &str, options: &[&str]) -> serde_json::Value {
    let sandbox = Sandbox::with(&[("main.sid", source)]);
    sandbox.sidle(&[&["run", "--stats-json", "stats.json", "main.sid"], options].concat());
    serde_json::from_str(&sandbox.read("stats.json")).unwrap()
}

/// Runs `ir` as `main.ll`.
pub fn run_ir(ir: &str, options: &[&str]) -> Ran {
    Sandbox::with(&[("main.ll", ir)]).sidle(&[&["run", "main.ll"], options].concat())
}

impl Ran {
    #[track_caller]
    pub fn expect(&self, status: i32, out: &str, in_errors: &[&str]) {
        assert_eq!((self.status, &self.out[..]), (Some(status), out), "{}", self.err);
        for words in in_errors {
            assert!(self.err.contains(words), "no {words:?} in:\n{}", self.err);
        }
    }
}
