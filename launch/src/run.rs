//! How a run starts and ends, whether it is the command's or an executable's.

use std::io::{self, IsTerminal};
use std::os::fd::AsFd;
use std::time::Duration;

use sidle_gc::Config;
use sidle_measure::RunStats;
use sidle_vm::builtins::{Listener, Reader, System};
use sidle_vm::{Stop, Stopped};

use crate::failure::{Failure, tell};
use crate::output::Output;

/// How long an interrupted program is waited for, unless it is writing a file.
pub const TIME_TO_UNWIND: Duration = Duration::from_secs(1);

pub struct Ended {
    pub status: u8,
    /// The status is Sidle's, as after a trap, and not the program's.
    pub was_stopped: bool,
    pub report: RunStats,
}

/// The process's own streams. A terminal sees each line as it is printed, and `on_input` all that is read.
pub fn system(arguments: Vec<Vec<u8>>, on_input: Option<Listener>) -> io::Result<System> {
    let input = Reader::of_file(io::stdin().as_fd().try_clone_to_owned()?.into(), on_input);
    let system = System::standard(arguments, input);
    Ok(if io::stdout().is_terminal() { system.unbuffered() } else { system })
}

/// `--heap-limit` is only a bound, so a lower one is mentioned only to a program that reaches it.
pub fn exit_status(result: Result<Vec<u64>, Stopped>, heap: &Config) -> Result<u8, Failure> {
    let is_full =
        matches!(&result, Err(Stopped { stop: Stop::Trap(message), .. }) if message.starts_with("out of memory"));
    result.map(|results| results[0] as u8).or_else(Failure::stopped).map_err(|mut failure| {
        if is_full && heap.heap_limit.is_some_and(|wanted| wanted > heap.limit()) {
            failure.message += "note: `ulimit -v` or `ulimit -d` leaves the heap less than --heap-limit\n";
        }
        failure
    })
}

/// Gives the file of `--stats-json` its text, tells of a trap, and then prints `--stats`.
pub fn conclude(
    ending: Result<u8, Failure>,
    report: RunStats,
    json: Option<Output>,
    prints_stats: bool,
) -> Result<Ended, Failure> {
    // The file comes first, since standard error may be stalled.
    let json = json.map_or(Ok(()), |json| json.write(format!("{:#}\n", report.to_json())));
    let (was_stopped, status) = (ending.is_err(), ending.unwrap_or_else(Failure::report));
    if prints_stats {
        tell(&report.to_string());
    }
    json.map(|()| Ended { status, was_stopped, report })
}
