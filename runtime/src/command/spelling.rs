//! Settings, spelt as the words of a command line.

use sidle_driver::pipeline::Level;
use sidle_gc::{Collector, Config, Stress};
use sidle_vm::Settings;

pub fn of_compiler(level: Level, collector: Collector) -> Vec<String> {
    vec![format!("-{level:?}"), "--gc".into(), collector.name.into()]
}

/// Those that differ from the defaults, apart from the collector.
pub fn of_runtime(settings: &Settings) -> Vec<String> {
    let Config { collector: _, heap_limit, nursery, stress, verify, threads, pause_goal } = settings.heap;
    let stack = settings.stack_bytes;
    let valued = [
        ("--heap-limit", heap_limit.map(size)),
        ("--nursery", nursery.map(size)),
        ("--pause-goal", pause_goal.map(|goal| format!("{}us", goal.as_micros()))),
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

/// The heap of one of the modes that `test`, `validate` and `fuzz` run in. Each option starts with its space.
pub fn of_mode(heap: &Config) -> String {
    let &Config { collector, nursery, stress, verify, threads, .. } = heap;
    let is_default = collector == Collector::GENERATIONAL && !verify;
    let options = [
        match threads {
            Some(count) => Some(format!(" --gc-threads {count}")),
            None => (!is_default).then(|| format!(" --gc {}", collector.name)),
        },
        verify.then(|| " --gc-verify".into()),
        nursery.map(|bytes| format!(" --nursery {bytes}")),
        stress.map(|stress| match stress {
            Stress { every: 1, from: from @ 1.. } => format!(" --gc-stress --gc-stress-from {from}"),
            Stress { every, from: 0 } => format!(" --gc-stress={every}"),
            Stress { every, from } => format!(" --gc-stress={every} --gc-stress-from {from}"),
        }),
    ];
    options.into_iter().flatten().collect()
}

/// In the largest unit that gives it exactly.
fn size(bytes: usize) -> String {
    let power = (bytes.trailing_zeros() / 10).min(4);
    format!("{}{}", bytes >> (10 * power), ["", "K", "M", "G", "T"][power as usize])
}
