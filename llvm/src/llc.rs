//! Finds `llc`, and runs it.

use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::process::{Command, Output, Stdio};
use std::{env, thread};

use crate::Error;

const VARIABLE: &str = "SIDLE_LLC";
/// The major version of LLVM whose IR Sidle writes.
const OLDEST: u32 = 22;
/// How many later versions are looked for by the names that Debian gives them.
const LATER_VERSIONS: u32 = 8;
const MAX_ERROR_LINES: usize = 12;

#[derive(Clone, Debug)]
pub struct Llc {
    path: OsString,
    command: fn(&OsStr) -> Command,
}

/// Why there is none.
#[derive(Clone, Debug, thiserror::Error)]
#[error(
    "{0}; install LLVM {OLDEST} or later (on Debian and Ubuntu, `apt install llvm-{OLDEST}`), or set {VARIABLE} to its `llc`"
)]
pub struct Missing(String);

impl Llc {
    /// What `SIDLE_LLC` says.
    pub fn named() -> Option<OsString> {
        env::var_os(VARIABLE).filter(|name| !name.is_empty())
    }

    /// The one that `SIDLE_LLC` names, or else the first on the path that is new enough. `command` makes each of its processes.
    pub fn find(command: fn(&OsStr) -> Command) -> Result<Llc, Missing> {
        let llc = |path| Llc { path, command };
        if let Some(named) = Llc::named() {
            return llc(named).checked().map_err(|problem| Missing(format!("{VARIABLE} names {problem}")));
        }
        let folders = Vec::from_iter(env::var_os("PATH").iter().flat_map(env::split_paths));
        let on_path = |name: &str| folders.iter().map(|folder| folder.join(name)).find(|path| path.is_file());
        if let Some(path) = (OLDEST..=OLDEST + LATER_VERSIONS).find_map(|version| on_path(&format!("llc-{version}"))) {
            return Ok(llc(path.into()));
        }
        let path = on_path("llc").ok_or_else(|| Missing("LLVM's code generator, `llc`, is not on the path".into()))?;
        llc(path.into()).checked().map_err(|problem| Missing(format!("the path has only {problem}")))
    }

    fn checked(self) -> Result<Llc, String> {
        let name = self.path.display();
        let said = self.run(&["--version"], "").map_err(|error| format!("`{name}`, which cannot run: {error}"))?;
        let said = String::from_utf8_lossy(&said.stdout);
        match said.split_once("LLVM version ").and_then(|(_, rest)| rest.split('.').next()?.parse::<u32>().ok()) {
            Some(OLDEST..) => Ok(self),
            Some(version) => Err(format!("`{name}`, which is from LLVM {version} and too old")),
            None => Err(format!("`{name}`, which is no `llc`")),
        }
    }

    /// Gives an object whose code may lie anywhere.
    pub(crate) fn compile(&self, ir: &str, optimises: bool) -> Result<Vec<u8>, Error> {
        let (name, level) = (self.path.display(), if optimises { "-O2" } else { "-O0" });
        let ran = self.run(&[level, "-relocation-model=pic", "-filetype=obj", "-o", "-"], ir);
        let Output { status, stdout, stderr } = ran.map_err(|error| Error::CannotRun(name.to_string(), error))?;
        let (said, failure) = (String::from_utf8_lossy(&stderr), format!("`{name}` failed ({status})"));
        // It only warns of this, and the code would have no backtraces.
        if status.success() && !said.contains("ignoring invalid debug info") {
            return Ok(stdout);
        }
        Err(Error::Refused(said.lines().take(MAX_ERROR_LINES).fold(failure, |text, line| format!("{text}\n  {line}"))))
    }

    fn run(&self, arguments: &[&str], input: &str) -> io::Result<Output> {
        let mut command = (self.command)(&self.path);
        let mut child =
            command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let mut pipe = child.stdin.take().expect("it was asked for");
        thread::scope(|scope| {
            // If it stops reading, its status says why.
            thread::Builder::new().spawn_scoped(scope, move || _ = pipe.write_all(input.as_bytes()))?;
            child.wait_with_output()
        })
    }
}
