//! The options of a run that need no compiler. One table spells them, for `sidle run` and for `SIDLE_OPTIONS`.

use std::ffi::OsStr;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Duration;

use sidle_gc::{Collector, Config, Stress};
use sidle_vm::Settings;

use crate::failure::{Failure, tell};

#[derive(Default)]
pub struct RuntimeOptions {
    gc_stress: Option<u64>,
    gc_stress_from: Option<u64>,
    gc_verify: bool,
    pub gc_log: bool,
    gc_threads: Option<u64>,
    heap_limit: Option<usize>,
    nursery: Option<usize>,
    pause_goal: Option<Duration>,
    stack_size: Option<usize>,
    pub stats: bool,
    pub stats_json: Option<PathBuf>,
}

pub struct Flag {
    /// Without its dashes.
    pub name: &'static str,
    pub takes: Takes,
    pub help: &'static str,
}

/// Takes an option's value, or says what is wrong with it.
pub type Setter = fn(&mut RuntimeOptions, &OsStr) -> Result<(), String>;

/// A value has the name that the help shows.
#[derive(Clone, Copy)]
pub enum Takes {
    Nothing(fn(&mut RuntimeOptions)),
    Value(&'static str, Setter),
    /// A number that follows `=`, and is 1 if it is left out.
    OptionalCount(Setter),
}

pub const FLAGS: &[Flag] = &[
    Flag {
        name: "gc-stress",
        takes: Takes::OptionalCount(|to, value| set(&mut to.gc_stress, number(value, 1..=u64::MAX))),
        help: "Collect at every (Nth) allocation, poll and runtime call, and poison what was vacated",
    },
    Flag {
        name: "gc-stress-from",
        takes: Takes::Value("N", |to, value| set(&mut to.gc_stress_from, number(value, 0..=u64::MAX))),
        help: "Start stress at the Nth safepoint, to bisect",
    },
    Flag {
        name: "gc-verify",
        takes: Takes::Nothing(|to| to.gc_verify = true),
        help: "Check the stack maps, and the roots, the heap and the remembered set around every collection",
    },
    Flag { name: "gc-log", takes: Takes::Nothing(|to| to.gc_log = true), help: "Print a line for each collection" },
    Flag {
        name: "gc-threads",
        takes: Takes::Value("N", |to, value| set(&mut to.gc_threads, number(value, 1..=256))),
        help: "The most threads that work on one collection [default: the cores that the process may use, or one under \
               stress, which more would make unrepeatable]",
    },
    Flag {
        name: "heap-limit",
        takes: Takes::Value("SIZE", |to, value| set(&mut to.heap_limit, parse_size(&value.to_string_lossy()))),
        help: "The most memory for the heap, such as 64M or 1g [default: from the machine's memory]",
    },
    Flag {
        name: "nursery",
        takes: Takes::Value("SIZE", |to, value| set(&mut to.nursery, parse_size(&value.to_string_lossy()))),
        help: "A fixed size for the nursery [default: adapts to the program]",
    },
    Flag {
        name: "pause-goal",
        takes: Takes::Value("TIME", |to, value| set(&mut to.pause_goal, parse_pause_goal(&value.to_string_lossy()))),
        help: "How long `--gc concurrent` lets a pause be, such as 2ms or 500us [default: 1ms]",
    },
    Flag {
        name: "stack-size",
        takes: Takes::Value("SIZE", |to, value| set(&mut to.stack_size, parse_size(&value.to_string_lossy()))),
        help: "The size of each thread's stack [default: 256M]",
    },
    Flag { name: "stats", takes: Takes::Nothing(|to| to.stats = true), help: "Print a summary of the run at exit" },
    Flag {
        name: "stats-json",
        takes: Takes::Value("PATH", |to, value| set(&mut to.stats_json, Ok(value.into()))),
        help: "Write that summary as JSON, after a trap too",
    },
];

impl RuntimeOptions {
    pub fn settings(&self, collector: Collector) -> Result<Settings, Failure> {
        let stressed = self.gc_stress.is_some() || self.gc_stress_from.is_some();
        let stress =
            stressed.then(|| Stress { every: self.gc_stress.unwrap_or(1), from: self.gc_stress_from.unwrap_or(0) });
        let (heap_limit, nursery, threads) = (self.heap_limit, self.nursery, self.gc_threads.map(|it| it as usize));
        let heap = Config {
            collector,
            heap_limit,
            nursery,
            stress,
            verify: self.gc_verify,
            threads,
            pause_goal: self.pause_goal,
        };
        if self.pause_goal.is_some() && collector != Collector::CONCURRENT {
            return Err(Failure::usage(format!(
                "--pause-goal needs `--gc concurrent`: `{}` cannot bound its pauses",
                collector.name
            )));
        }
        if let Some(nursery) = nursery
            && let sizes = heap.nursery_sizes()
            && !sizes.contains(&nursery)
        {
            let [least, most, limit] = [*sizes.start(), *sizes.end(), heap.limit()]
                .map(|bytes| if bytes < 10 << 20 { format!("{}K", bytes >> 10) } else { format!("{}M", bytes >> 20) });
            return Err(Failure::usage(format!(
                "--nursery must be at least {least}, and at most {most} with a heap limit of {limit}"
            )));
        }
        let mut settings = Settings { heap, stack_bytes: self.stack_size, ..Settings::default() };
        if self.gc_log {
            settings.on_collection.push(Box::new(|event| tell(&format!("{event}\n"))));
        }
        Ok(settings)
    }
}

fn set<T>(option: &mut Option<T>, value: Result<T, String>) -> Result<(), String> {
    value.map(|value| *option = Some(value))
}

fn number(text: &OsStr, range: RangeInclusive<u64>) -> Result<u64, String> {
    text.to_str().and_then(|text| text.parse().ok()).filter(|it| range.contains(it)).ok_or_else(|| match *range.end() {
        u64::MAX => format!("expected a whole number from {} up", range.start()),
        most => format!("expected a whole number from {} to {most}", range.start()),
    })
}

/// Every unit is a power of 1024.
pub fn parse_size(text: &str) -> Result<usize, String> {
    match parse_size::Config::new().with_binary().parse_size(text) {
        Ok(size) if Settings::SIZES.contains(&(size as usize)) => Ok(size as usize),
        Ok(_) => Err("a size must be between 4K and 16T".into()),
        Err(_) => Err("expected a size such as 64M, 1g or 512KiB".into()),
    }
}

fn parse_pause_goal(text: &str) -> Result<Duration, String> {
    let units = [("us", 1e-6), ("µs", 1e-6), ("μs", 1e-6), ("ms", 1e-3), ("s", 1.0)];
    let with_unit =
        |(unit, seconds)| Some(text.trim().to_lowercase().strip_suffix(unit)?.trim().parse::<f64>().ok()? * seconds);
    let seconds =
        units.into_iter().find_map(with_unit).ok_or("expected a time with its unit, such as 2ms, 0.5ms or 500us")?;
    let goal = Duration::try_from_secs_f64(seconds).ok().filter(|goal| Config::PAUSE_GOALS.contains(goal));
    goal.ok_or_else(|| {
        format!("a pause goal must be between {:?} and {:?}", Config::PAUSE_GOALS.start(), Config::PAUSE_GOALS.end())
    })
}
