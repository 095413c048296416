//! Starts Sidle again as a child. However the command ends, it leaves no child and no scratch file behind.

use std::collections::VecDeque;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::process::{CommandExt, parent_id};
use std::path::PathBuf;
use std::process::{self, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use super::interrupts;

/// How often a wait for a child looks for an interrupt.
const TICK: Duration = Duration::from_millis(50);

pub fn own_command() -> Command {
    // Unlike its path, this stays the same program if `sidle` is rebuilt meanwhile.
    let mut command = tied_command("/proc/self/exe".as_ref());
    command.arg0("sidle");
    command
}

/// The child is killed when the thread that starts it ends.
pub fn tied_command(program: &OsStr) -> Command {
    let (mut command, parent) = (Command::new(program), process::id());
    let tie_to_parent = move || {
        // SAFETY: this option of `prctl` takes only a number.
        unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong) };
        if parent_id() == parent { Ok(()) } else { Err(ErrorKind::Interrupted.into()) }
    };
    // SAFETY: it makes only system calls, which are allowed after `fork`.
    unsafe { command.pre_exec(tie_to_parent) };
    command
}

/// A file with no name in any folder.
pub struct Scratch(File);

impl Scratch {
    pub fn new() -> io::Result<Scratch> {
        tempfile::tempfile().map(Scratch)
    }

    pub fn holding(bytes: &[u8]) -> io::Result<Scratch> {
        let scratch = Scratch::new()?;
        fs::write(scratch.path(), bytes).map(|()| scratch)
    }

    /// A path by which a child can open it.
    pub fn path(&self) -> PathBuf {
        format!("/proc/{}/fd/{}", process::id(), self.0.as_raw_fd()).into()
    }

    pub fn read(&self) -> io::Result<Vec<u8>> {
        fs::read(self.path())
    }

    pub fn is_empty(&self) -> io::Result<bool> {
        Ok(self.0.metadata()?.len() == 0)
    }

    pub fn clear(&self) -> io::Result<()> {
        self.0.set_len(0)
    }
}

/// Takes a child's standard output, and returns whether the child may go on.
pub type OutputReader<'a> = &'a mut dyn FnMut(&[u8]) -> bool;

pub struct Ended {
    pub status: ExitStatus,
    /// It was killed for its time or its output.
    pub was_killed: bool,
    pub timed_out: bool,
    /// The end of what it wrote to standard error.
    pub errors: String,
}

/// Runs a child to its end, and passes any interrupt on to it. With no reader, its output is dropped.
pub fn run(
    command: &mut Command,
    timeout: Duration,
    mut reader: Option<OutputReader<'_>>,
    kept_error_bytes: usize,
) -> io::Result<Ended> {
    let output = if reader.is_some() { Stdio::piped() } else { Stdio::null() };
    let mut child = command.stdout(output).stderr(Stdio::piped()).spawn()?;
    let pipes = [child.stdout.take().map(OwnedFd::from), child.stderr.take().map(OwnedFd::from)];
    let mut pipes = pipes.map(|pipe| pipe.map(File::from));
    let (started, mut buffer, mut errors) = (Instant::now(), vec![0; 64 << 10], VecDeque::new());
    let (mut may_go_on, mut timed_out, mut is_told) = (true, false, false);
    while may_go_on && !timed_out && pipes.iter().any(Option::is_some) {
        let [has_output, has_errors] = wait_for_any(&pipes);
        if let Some(reader) = reader.as_mut().filter(|_| has_output) {
            may_go_on = reader(read_some(&mut pipes[0], &mut buffer)?);
        }
        if has_errors {
            errors.extend(read_some(&mut pipes[1], &mut buffer)?);
            errors.drain(..errors.len().saturating_sub(kept_error_bytes));
        }
        timed_out = may_go_on && started.elapsed() > timeout;
        if let Some(signal) = interrupts::signal().filter(|_| !is_told) {
            // SAFETY: the child has not been waited for, so the number is still its own.
            is_told = unsafe { libc::kill(child.id() as libc::pid_t, signal) } == 0;
        }
    }
    let was_killed = timed_out || !may_go_on;
    if was_killed {
        child.kill()?;
    }
    let errors = String::from_utf8_lossy(errors.make_contiguous()).into_owned();
    Ok(Ended { status: child.wait()?, was_killed, timed_out, errors })
}

/// Closes the pipe at its end.
fn read_some<'a>(pipe: &mut Option<File>, buffer: &'a mut [u8]) -> io::Result<&'a [u8]> {
    let count = pipe.as_mut().map_or(Ok(0), |pipe| pipe.read(buffer))?;
    pipe.take_if(|_| count == 0);
    Ok(&buffer[..count])
}

/// Which of the pipes can be read, after at most a tick.
fn wait_for_any(pipes: &[Option<File>; 2]) -> [bool; 2] {
    let entry = |pipe: &Option<File>| libc::pollfd {
        fd: pipe.as_ref().map_or(-1, File::as_raw_fd),
        events: libc::POLLIN,
        revents: 0,
    };
    let mut entries = pipes.each_ref().map(entry);
    // SAFETY: the count is that of the entries.
    unsafe { libc::poll(entries.as_mut_ptr(), entries.len() as libc::nfds_t, TICK.as_millis() as libc::c_int) };
    entries.map(|entry| entry.revents != 0)
}
