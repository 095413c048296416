//! The options that a page was made with, as the words of a command line.

use sidle_gc::{Collector, Config, Stress};

use sidle_driver::pipeline::Level;
use sidle_vm::Settings;

pub fn of_compiler(level: Level, collector: Collector) -> Vec<String> {
    vec![format!("-{level:?}"), "--gc".into(), format!("{collector:?}").to_lowercase()]
}

/// Those that differ from the defaults, apart from the collector.
pub fn of_runtime(settings: &Settings) -> Vec<String> {
    let Config { collector: _, heap_limit, nursery, stress, verify, threads } = settings.heap;
    let stack = settings.stack_bytes;
    let valued = [
        ("--heap-limit", heap_limit.map(size)),
        ("--nursery", nursery.map(size)),
        ("--stack-size", stack.map(size)),
        ("--gc-threads", threads.map(|count| count.to_string())),
        ("--gc-stress-from", stress.filter(|stress| stress.from > 0).map(|stress| stress.from.to_string())),
    ];
    let stress = stress.map(|Stress { every, .. }| match every {
        1 => "--gc-stress".into(),
        _ => format!("--gc-stress={every}"),
    });
    let valued = valued.into_iter().filter_map(|(name, value)| Some([name.into(), value?])).flatten();
    valued.chain(stress).chain(verify.then(|| "--gc-verify".into())).collect()
}

/// In the largest unit that gives it exactly.
fn size(bytes: usize) -> String {
    let power = (bytes.trailing_zeros() / 10).min(4);
    format!("{}{}", bytes >> (10 * power), ["", "K", "M", "G", "T"][power as usize])
}
