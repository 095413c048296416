//! The process that runs cases, and the handle that outlives its crashes. They exchange lines of JSON.

use std::env;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::finding::{Check, Verdict};
use super::{Case, Checks, Measures, Program};
use crate::process::{children, interrupts};
use sidle_driver::input::Input;

#[derive(Serialize, Deserialize)]
pub enum Request {
    Generate(Case),
    Replay { input: Input, passes: Vec<String> },
}

/// The worker's side: each line of `requests` is a batch, and each of its cases gets a line in `replies`.
pub fn serve(checks: &Checks, requests: impl BufRead, mut replies: impl Write) -> io::Result<()> {
    for line in requests.lines() {
        for request in serde_json::from_str::<Vec<Request>>(&line?)? {
            let verdict = match request {
                Request::Generate(case) => {
                    let generated = case.generate();
                    checks.judge(generated.program, &generated.passes)
                }
                Request::Replay { input, passes } => {
                    let passes: Vec<_> = passes.iter().filter_map(|name| sidle_passes::find_pass(name)).collect();
                    checks.judge(Program::Text(input), &passes)
                }
            };
            send(&mut replies, &verdict)?;
        }
    }
    Ok(())
}

fn send(to: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    to.write_all((serde_json::to_string(message)? + "\n").as_bytes())
}

/// Starts a process when it needs one: this same command line, with `--worker`.
pub struct Worker {
    /// A case that takes longer than this hangs.
    timeout: Duration,
    process: Option<Process>,
}

struct Process {
    child: Child,
    channel: BufReader<UnixStream>,
}

impl Worker {
    pub fn new(timeout: Duration) -> Worker {
        Worker { timeout, process: None }
    }

    /// Gives a verdict for each request, in order. After an interrupt, the last ones are missing.
    pub fn judge(&mut self, requests: &[Request]) -> io::Result<Vec<Verdict>> {
        let mut verdicts = Vec::with_capacity(requests.len());
        while verdicts.len() < requests.len() && !interrupts::has_come() {
            let mut process = self.process.take().map_or_else(Process::start, Ok)?;
            let waiting = &requests[verdicts.len()..];
            let asked = send(process.channel.get_mut(), &waiting);
            match asked.and_then(|()| {
                waiting.iter().try_for_each(|_| process.receive(self.timeout).map(|reply| verdicts.push(reply)))
            }) {
                Ok(()) => self.process = Some(process),
                Err(error) if error.kind() == ErrorKind::TimedOut => {
                    verdicts.push(Err(
                        Check::Hang.found("", format_args!("the case did not end within {:?}", self.timeout))
                    ));
                }
                Err(_) => {
                    let crash = Check::Crash.found("", process.last_words()?);
                    verdicts.extend((!interrupts::has_come()).then_some(Err(crash)));
                }
            }
        }
        Ok(verdicts)
    }

    /// After an interrupt it finds nothing, so shrinking ends with the smallest case so far.
    pub fn judge_one(&mut self, request: Request) -> io::Result<Verdict> {
        Ok(self.judge(&[request])?.pop().unwrap_or(Ok(Measures::default())))
    }
}

impl Process {
    fn start() -> io::Result<Process> {
        // A socket, because a read from a pipe cannot time out.
        let (ours, theirs) = UnixStream::pair()?;
        ours.set_read_timeout(Some(children::TICK))?;
        let child = children::own_command()
            .args(env::args_os().skip(1))
            .arg("--worker")
            .stdin(OwnedFd::from(theirs.try_clone()?))
            .stdout(OwnedFd::from(theirs))
            .stderr(Stdio::piped())
            .spawn()?;
        Ok(Process { child, channel: BufReader::new(ours) })
    }

    fn receive(&mut self, timeout: Duration) -> io::Result<Verdict> {
        let (started, mut line) = (Instant::now(), Vec::new());
        loop {
            match self.channel.read_until(b'\n', &mut line) {
                Ok(_) => return Ok(serde_json::from_slice(&line)?),
                Err(error) if error.kind() != ErrorKind::WouldBlock || interrupts::has_come() => return Err(error),
                Err(_) if started.elapsed() > timeout => return Err(ErrorKind::TimedOut.into()),
                Err(_) => {}
            }
        }
    }

    /// What a process that has stopped answering wrote to standard error, and how it ended.
    fn last_words(&mut self) -> io::Result<String> {
        self.child.kill()?;
        let mut words = Vec::new();
        self.child.stderr.take().expect("it is piped").read_to_end(&mut words)?;
        Ok(format!("{}{}", String::from_utf8_lossy(&words), self.child.wait()?))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Both fail only if it is gone already.
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
