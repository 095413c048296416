//! The time and memory of one whole process.

use std::fs;
use std::io::{self, Read};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};

#[derive(Clone, Copy, Debug)]
pub struct Figure {
    pub seconds: f64,
    /// What its threads spent on a processor, without its children's. A busy machine changes this far less.
    pub processor_seconds: f64,
    /// The peak resident memory. It is never less than this process's own few MiB, which a child starts with.
    pub mebibytes: f64,
}

impl Figure {
    pub fn median(runs: &[Figure]) -> Figure {
        Figure {
            seconds: median(runs.iter().map(|run| run.seconds).collect()),
            processor_seconds: median(runs.iter().map(|run| run.processor_seconds).collect()),
            mebibytes: median(runs.iter().map(|run| run.mebibytes).collect()),
        }
    }
}

pub fn median(mut figures: Vec<f64>) -> f64 {
    figures.sort_by(f64::total_cmp);
    figures[(figures.len() - 1) / 2].midpoint(figures[figures.len() / 2])
}

pub fn geometric_mean(figures: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = figures.len() as f64;
    (figures.map(f64::ln).sum::<f64>() / count).exp()
}

pub fn measure(command: &mut Command, expected: &[u8]) -> Result<Figure> {
    let started = Instant::now();
    let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).spawn()?;
    let mut output = Vec::new();
    child.stdout.take().expect("it is piped").read_to_end(&mut output)?;
    let (processor_seconds, mut status) = (processor_seconds_at_end(child.id())?, 0);
    // SAFETY: all zeroes is a valid `rusage`, and nothing else waits for this child.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        ensure!(libc::wait4(child.id() as libc::pid_t, &mut status, 0, &mut usage) > 0, io::Error::last_os_error());
        usage
    };
    let seconds = started.elapsed().as_secs_f64();
    ensure!(status == 0, "ended with {}", ExitStatus::from_raw(status));
    ensure!(output == expected, "printed the wrong output:\n{}", String::from_utf8_lossy(&output));
    Ok(Figure { seconds, processor_seconds, mebibytes: usage.ru_maxrss as f64 / 1024.0 })
}

/// Waits for the child, but leaves it to be reaped. What `wait4` says includes the child's own children.
fn processor_seconds_at_end(child: u32) -> Result<f64> {
    // SAFETY: all zeroes is a valid value of each, and they are only filled in.
    unsafe {
        let (mut info, mut clock, mut time) = std::mem::zeroed();
        let is_read = libc::waitid(libc::P_PID, child, &mut info, libc::WEXITED | libc::WNOWAIT) == 0
            && libc::clock_getcpuclockid(child as libc::pid_t, &mut clock) == 0
            && libc::clock_gettime(clock, &mut time) == 0;
        ensure!(is_read, "cannot read a child's processor time");
        Ok(time.tv_sec as f64 + time.tv_nsec as f64 / 1e9)
    }
}

/// Runs a command that writes its `--stats-json` to `stats`, and also gives the figures of these keys.
pub fn reported<const N: usize>(
    command: &mut Command,
    expected: &[u8],
    stats: &Path,
    keys: [&str; N],
) -> Result<(Figure, [f64; N])> {
    let figure = measure(command, expected).with_context(|| format!("{command:?}"))?;
    let report: serde_json::Value = serde_json::from_slice(&fs::read(stats)?)?;
    let figures = Vec::from_iter(keys.iter().filter_map(|&key| report[key].as_f64()));
    Ok((figure, figures.try_into().ok().with_context(|| format!("the report lacks one of {keys:?}"))?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_run_that_ends_well_with_the_right_output_counts() {
        let run = |script| measure(Command::new("sh").args(["-c", script]), b"42\n").map_err(|error| error.to_string());
        assert!(run("echo 42").unwrap().mebibytes > 0.0);
        assert_eq!(run("echo 41").unwrap_err(), "printed the wrong output:\n41\n");
        assert_eq!(run("echo 42; exit 3").unwrap_err(), "ended with exit status: 3");
    }
}
