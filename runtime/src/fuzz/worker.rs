//! The process that runs cases, and the handle that outlives its crashes. They exchange lines of JSON.

use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::Duration;
use std::{env, fs};

use serde::{Deserialize, Serialize};

use super::finding::{Check, Verdict};
use super::{Case, Checks, Program};
use crate::input::{Input, Language};

#[derive(Serialize, Deserialize)]
pub enum Request {
    Generate(Case),
    Replay { file: PathBuf, passes: Vec<String> },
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
                Request::Replay { file, passes } => {
                    let (name, text) = (file.display().to_string(), fs::read_to_string(&file)?);
                    let passes: Vec<_> = passes.iter().filter_map(|name| sidle_passes::find_pass(name)).collect();
                    checks.judge(Program::Text(Input { name, text, language: Language::of(&file) }), &passes)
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

    /// Gives a verdict for each request, in order.
    pub fn judge(&mut self, requests: &[Request]) -> io::Result<Vec<Verdict>> {
        let mut verdicts = Vec::with_capacity(requests.len());
        while verdicts.len() < requests.len() {
            let mut process = self.process.take().map_or_else(|| Process::start(self.timeout), Ok)?;
            let waiting = &requests[verdicts.len()..];
            let asked = send(process.channel.get_mut(), &waiting);
            match asked
                .and_then(|()| waiting.iter().try_for_each(|_| process.receive().map(|reply| verdicts.push(reply))))
            {
                Ok(()) => self.process = Some(process),
                Err(error) if error.kind() == ErrorKind::WouldBlock => {
                    verdicts.push(Err(
                        Check::Hang.found("", format_args!("the case did not end within {:?}", self.timeout))
                    ));
                }
                Err(_) => verdicts.push(Err(Check::Crash.found("", process.last_words()?))),
            }
        }
        Ok(verdicts)
    }

    pub fn judge_one(&mut self, request: Request) -> io::Result<Verdict> {
        Ok(self.judge(&[request])?.remove(0))
    }
}

impl Process {
    fn start(timeout: Duration) -> io::Result<Process> {
        // A socket, because a read from a pipe cannot time out.
        let (ours, theirs) = UnixStream::pair()?;
        ours.set_read_timeout(Some(timeout))?;
        // This path still names the running executable after a build has replaced its file.
        let child = Command::new("/proc/self/exe")
            .args(env::args_os().skip(1))
            .arg("--worker")
            .stdin(OwnedFd::from(theirs.try_clone()?))
            .stdout(OwnedFd::from(theirs))
            .stderr(Stdio::piped())
            .spawn()?;
        Ok(Process { child, channel: BufReader::new(ours) })
    }

    fn receive(&mut self) -> io::Result<Verdict> {
        let mut line = String::new();
        self.channel.read_line(&mut line)?;
        Ok(serde_json::from_str(&line)?)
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
