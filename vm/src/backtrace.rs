//! Where a program was when it stopped, kept short however deep that was.

use sidle_abi::source_map::{ENTRY_FRAME, SourceFrame};

/// The longest cycle of calls that is recognised as recursion.
const MAX_CYCLE: usize = 12;
const INNERMOST_ENTRIES: usize = 40;
const OUTERMOST_CALLS: usize = 10;
const MAX_THREADS_SHOWN: usize = 16;

/// A line for each frame, innermost first. Recursion is collapsed, and the middle of what is still too long is left out.
///
/// `describe` gives a call's source frames: several if it was inlined.
pub fn of_calls<Call: PartialEq>(mut calls: &[Call], describe: impl Fn(&Call) -> Vec<SourceFrame>) -> String {
    let (mut text, mut entries) = (String::new(), 0);
    while !calls.is_empty() {
        if entries == INNERMOST_ENTRIES && calls.len() > OUTERMOST_CALLS {
            text += &format!("  ... {} more calls\n", calls.len() - OUTERMOST_CALLS);
            calls = &calls[calls.len() - OUTERMOST_CALLS..];
        }
        let iterations_of = |cycle: usize| calls.chunks(cycle).take_while(|&chunk| chunk == &calls[..cycle]).count();
        let cycles = (1..=MAX_CYCLE.min(calls.len())).map(|cycle| (cycle, iterations_of(cycle)));
        let (cycle, iterations) = { cycles }.find(|&(_, iterations)| iterations > 2).unwrap_or((1, 1));
        let frames = calls[..cycle].iter().flat_map(&describe).filter(|frame| frame.function != ENTRY_FRAME);
        let lines: Vec<String> = frames.map(|frame| format!("  at {frame}\n")).collect();
        text += &lines.concat();
        match (iterations - 1, lines.len()) {
            (0, _) => {}
            (repeats, 1) => text += &format!("  ... the frame above, {repeats} more times\n"),
            (repeats, count) => text += &format!("  ... the {count} frames above, {repeats} more times\n"),
        }
        calls = &calls[cycle * iterations..];
        entries += 1;
    }
    text
}

/// The backtraces of several threads, each under its number.
pub(crate) fn of_threads(mut threads: Vec<(usize, String)>) -> String {
    threads.sort_unstable_by_key(|&(number, _)| number);
    let shown = threads.iter().take(MAX_THREADS_SHOWN).map(|(number, frames)| match number {
        0 => format!("in the main thread\n{frames}"),
        _ => format!("in thread {number}\n{frames}"),
    });
    let omitted = threads.len().saturating_sub(MAX_THREADS_SHOWN);
    shown.chain((omitted > 0).then(|| format!("... and {omitted} more threads\n"))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(calls: &[u32]) -> Vec<String> {
        let describe = |&line: &u32| vec![SourceFrame { function: "f".into(), file: "a.sid".into(), line, column: 1 }];
        of_calls(calls, describe).lines().map(str::to_owned).collect()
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
