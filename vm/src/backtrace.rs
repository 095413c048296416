//! Where a program was when it stopped, kept short however deep that was.

use std::fmt;

use sidle_abi::source_map::{ENTRY_FRAME, SourceFrame};

/// Innermost first. Recursion is collapsed, and the middle of what is still too long is left out.
#[derive(Debug, Default)]
pub struct Backtrace(Vec<Entry>);

#[derive(Debug)]
enum Entry {
    Frames { frames: Vec<SourceFrame>, repeats: usize },
    Omitted { calls: usize },
    Thread { number: usize },
    OmittedThreads { count: usize },
}

/// The longest cycle of calls that is recognised as recursion.
const MAX_CYCLE: usize = 12;
const INNERMOST_ENTRIES: usize = 40;
const OUTERMOST_CALLS: usize = 10;
const MAX_THREADS_SHOWN: usize = 16;

impl Backtrace {
    /// `describe` gives a call's source frames: several if it was inlined.
    pub fn new<Call: PartialEq>(mut calls: &[Call], describe: impl Fn(&Call) -> Vec<SourceFrame>) -> Backtrace {
        let mut entries = Vec::new();
        while !calls.is_empty() {
            if entries.len() == INNERMOST_ENTRIES && calls.len() > OUTERMOST_CALLS {
                entries.push(Entry::Omitted { calls: calls.len() - OUTERMOST_CALLS });
                calls = &calls[calls.len() - OUTERMOST_CALLS..];
            }
            let iterations_of =
                |cycle: usize| calls.chunks(cycle).take_while(|&chunk| chunk == &calls[..cycle]).count();
            let cycles = (1..=MAX_CYCLE.min(calls.len())).map(|cycle| (cycle, iterations_of(cycle)));
            let (cycle, iterations) = { cycles }.find(|&(_, iterations)| iterations > 2).unwrap_or((1, 1));
            let frames = calls[..cycle].iter().flat_map(&describe);
            entries.push(Entry::Frames {
                frames: frames.filter(|frame| frame.function != ENTRY_FRAME).collect(),
                repeats: iterations - 1,
            });
            calls = &calls[cycle * iterations..];
        }
        Backtrace(entries)
    }

    /// The backtraces of several threads, each under its number.
    pub fn of_threads(mut threads: Vec<(usize, Backtrace)>) -> Backtrace {
        threads.sort_by_key(|&(number, _)| number);
        let count = threads.len().saturating_sub(MAX_THREADS_SHOWN);
        let shown = threads.into_iter().take(MAX_THREADS_SHOWN);
        let entries = shown.flat_map(|(number, trace)| [Entry::Thread { number }].into_iter().chain(trace.0));
        Backtrace(entries.chain((count > 0).then_some(Entry::OmittedThreads { count })).collect())
    }
}

impl fmt::Display for Backtrace {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for entry in &self.0 {
            match entry {
                Entry::Thread { number: 0 } => writeln!(out, "in the main thread")?,
                Entry::Thread { number } => writeln!(out, "in thread {number}")?,
                Entry::OmittedThreads { count } => writeln!(out, "... and {count} more threads")?,
                Entry::Omitted { calls } => writeln!(out, "  ... {calls} more calls")?,
                Entry::Frames { frames, repeats } => {
                    frames.iter().try_for_each(|frame| writeln!(out, "  at {frame}"))?;
                    match (repeats, frames.len()) {
                        (0, _) => {}
                        (_, 1) => writeln!(out, "  ... the frame above, {repeats} more times")?,
                        (_, count) => writeln!(out, "  ... the {count} frames above, {repeats} more times")?,
                    }
                }
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(calls: &[u32]) -> Vec<String> {
        let describe = |&line: &u32| vec![SourceFrame { function: "f".into(), file: "a.sid".into(), line, column: 1 }];
        Backtrace::new(calls, describe).to_string().lines().map(str::to_owned).collect()
    }

    #[test]
    fn mutual_recursion_is_collapsed() {
        let calls = [vec![9], [1, 2].repeat(500), vec![7]].concat();
        let expected = [
            "  at f (a.sid:9:1)",
            "  at f (a.sid:1:1)",
            "  at f (a.sid:2:1)",
            "  ... the 2 frames above, 499 more times",
            "  at f (a.sid:7:1)",
        ];
        assert_eq!(lines(&calls), expected);
    }

    #[test]
    fn a_long_trace_without_cycles_keeps_both_ends() {
        let shown = lines(&(1..=1000).collect::<Vec<_>>());
        assert_eq!(shown.len(), 51);
        assert_eq!(
            [&shown[0], &shown[40], &shown[50]],
            ["  at f (a.sid:1:1)", "  ... 950 more calls", "  at f (a.sid:1000:1)"]
        );
    }
}
