//! The options that several subcommands share.

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use sidle_driver::pipeline::Level;
use sidle_gc::{Collector, Config, Stress};
use sidle_vm::Settings;

use super::Failure;
use super::failure::tell;

#[derive(Args)]
pub struct CompileOptions {
    /// Without (-O0) or with (-O2) the optimiser
    #[arg(short = 'O', value_name = "LEVEL", default_value = "2", overrides_with = "level")]
    #[arg(value_parser = one_of([("0", Level::O0), ("2", Level::O2)]))]
    pub level: Level,
    /// The collector
    #[arg(long = "gc", value_name = "NAME", default_value = "generational")]
    #[arg(value_parser = one_of(Collector::ALL.iter().map(|&collector| (collector.name, collector))))]
    pub collector: Collector,
}

#[derive(Args)]
pub struct RuntimeOptions {
    /// Collect at every (Nth) allocation, poll and runtime call, and poison what was vacated
    #[arg(long, value_name = "N", num_args = 0..=1, require_equals = true, default_missing_value = "1")]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    gc_stress: Option<u64>,
    /// Start stress at the Nth safepoint, to bisect
    #[arg(long, value_name = "N")]
    gc_stress_from: Option<u64>,
    /// Check the stack maps, and the roots, the heap and the remembered set around every collection
    #[arg(long)]
    gc_verify: bool,
    /// Print a line for each collection
    #[arg(long)]
    pub gc_log: bool,
    /// The most threads that work on one collection [default: the cores that the process may use, or one under
    /// stress, which more would make unrepeatable]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256))]
    gc_threads: Option<u16>,
    /// The most memory for the heap, such as 64M or 1g [default: from the machine's memory]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    heap_limit: Option<usize>,
    /// A fixed size for the nursery [default: adapts to the program]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    nursery: Option<usize>,
    /// The size of each thread's stack [default: 256M]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    stack_size: Option<usize>,
}

impl RuntimeOptions {
    pub fn settings(&self, collector: Collector) -> Result<Settings, Failure> {
        let stressed = self.gc_stress.is_some() || self.gc_stress_from.is_some();
        let stress =
            stressed.then(|| Stress { every: self.gc_stress.unwrap_or(1), from: self.gc_stress_from.unwrap_or(0) });
        let (heap_limit, nursery, threads) = (self.heap_limit, self.nursery, self.gc_threads.map(usize::from));
        let heap = Config { collector, heap_limit, nursery, stress, verify: self.gc_verify, threads };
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

/// Parses one of these names, which the help and the completions then list.
pub fn one_of<T: Copy + Send + Sync + 'static>(
    named: impl IntoIterator<Item = (&'static str, T)>,
) -> impl TypedValueParser<Value = T> {
    let named = Vec::from_iter(named);
    let names = PossibleValuesParser::new(named.iter().map(|&(name, _)| name));
    names.map(move |given: String| named.iter().find(|(name, _)| *name == given).expect("the name was checked").1)
}

/// Every unit is a power of 1024.
pub fn parse_size(text: &str) -> Result<usize, String> {
    match parse_size::Config::new().with_binary().parse_size(text) {
        Ok(size) if Settings::SIZES.contains(&(size as usize)) => Ok(size as usize),
        Ok(_) => Err("a size must be between 4K and 16T".into()),
        Err(_) => Err("expected a size such as 64M, 1g or 512KiB".into()),
    }
}
