//! The process that runs cases, and the handle that outlives its crashes. They exchange lines of JSON.

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use sidle_driver::input::{Input, Language};

use super::checks::{Stages, judge};
use super::finding::{Check, Measures, Verdict};
use super::{Case, Program};

/// How often a wait for a verdict looks for an interrupt.
const TICK: Duration = Duration::from_millis(50);

#[derive(Serialize, Deserialize)]
pub enum Request {
    Generate(Case),
    /// A file, and the names of an order of passes to try on it.
    Replay {
        name: String,
        text: String,
        passes: Vec<String>,
    },
}

/// The worker's side. Its standard input is a socket, on which each line is a batch, and each case gets a line back.
pub fn serve(stages: &dyn Stages) -> io::Result<()> {
    let channel = File::from(io::stdin().as_fd().try_clone_to_owned()?);
    for line in BufReader::new(&channel).lines() {
        for request in serde_json::from_str::<Vec<Request>>(&line?)? {
            let verdict = match request {
                Request::Generate(case) => {
                    let generated = case.generate();
                    judge(stages, generated.program, &generated.passes, Some(case.seed))
                }
                Request::Replay { name, text, passes } => {
                    let passes: Vec<_> = passes.iter().filter_map(|name| sidle_passes::find_pass(name)).collect();
                    let language = Language::of(Path::new(&name));
                    judge(stages, Program::Text(Input::new(name, text, language)), &passes, None)
                }
            };
            send(&mut &channel, &verdict)?;
        }
    }
    Ok(())
}

fn send(to: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    to.write_all((serde_json::to_string(message)? + "\n").as_bytes())
}

/// How to start a worker's process, and when to give up on it.
#[derive(Clone, Copy)]
pub struct Spawner<'a> {
    /// Gives a command that calls [`serve`].
    pub command: &'a (dyn Fn() -> Command + Sync),
    /// A case that takes longer than this hangs.
    pub timeout: Duration,
    pub is_interrupted: fn() -> bool,
}

/// Starts a process whenever it has none, as after a crash.
pub struct Worker<'a> {
    spawner: Spawner<'a>,
    process: Option<Process>,
}

struct Process {
    child: Child,
    channel: BufReader<UnixStream>,
}

impl Worker<'_> {
    pub fn new(spawner: Spawner<'_>) -> Worker<'_> {
        Worker { spawner, process: None }
    }

    /// Gives a verdict for each request, in order. After an interrupt, the last ones are missing.
    pub fn judge(&mut self, requests: &[Request]) -> io::Result<Vec<Verdict>> {
        let Spawner { command, timeout, is_interrupted } = self.spawner;
        let mut verdicts = Vec::with_capacity(requests.len());
        while verdicts.len() < requests.len() && !is_interrupted() {
            let mut process = self.process.take().map_or_else(|| Process::start(command()), Ok)?;
            let waiting = &requests[verdicts.len()..];
            let answered = send(process.channel.get_mut(), &waiting).and_then(|()| {
                waiting.iter().try_for_each(|_| process.receive(self.spawner).map(|reply| verdicts.push(reply)))
            });
            match answered {
                Ok(()) => self.process = Some(process),
                Err(error) if error.kind() == ErrorKind::TimedOut => {
                    verdicts.push(Err(Check::Hang.found(None, format!("the case did not end within {timeout:?}"))));
                }
                Err(_) => {
                    let crash = Check::Crash.found(None, process.last_words()?);
                    verdicts.extend((!is_interrupted()).then_some(Err(crash)));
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
    fn start(mut command: Command) -> io::Result<Process> {
        // A socket, because a read from a pipe cannot time out.
        let (ours, theirs) = UnixStream::pair()?;
        ours.set_read_timeout(Some(TICK))?;
        let child = command.stdin(OwnedFd::from(theirs)).stdout(Stdio::null()).stderr(Stdio::piped()).spawn()?;
        Ok(Process { child, channel: BufReader::new(ours) })
    }

    fn receive(&mut self, Spawner { timeout, is_interrupted, .. }: Spawner<'_>) -> io::Result<Verdict> {
        let (started, mut line) = (Instant::now(), Vec::new());
        loop {
            match self.channel.read_until(b'\n', &mut line) {
                Ok(_) => return Ok(serde_json::from_slice(&line)?),
                Err(error) if error.kind() != ErrorKind::WouldBlock || is_interrupted() => return Err(error),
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
