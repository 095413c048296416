//! Allocation, the barrier and collections as compiled code meets them. `operations.sid` times itself, so starting the
//! process and compiling are left out.

use std::process::Command;
use std::time::Duration;

use criterion::{Criterion, SamplingMode};
use sidle_benches::{build_sidle, path};

/// Each operation, with its options for `sidle run`.
const OPERATIONS: [(&str, &[&str]); 7] = [
    ("allocation/node", &[]),
    ("allocation/array", &[]),
    ("barrier/old_to_old", &[]),
    ("barrier/old_to_young", &[]),
    ("collection/minor", &["--nursery", "4M"]),
    ("collection/full", &[]),
    // The optimiser would merge frames.
    ("collection/stack_walk", &["-O0"]),
];

pub fn operations(criterion: &mut Criterion) {
    let sidle =
        std::cell::LazyCell::new(|| std::env::var_os("SIDLE").map_or_else(|| build_sidle().unwrap(), Into::into));
    let mut group = criterion.benchmark_group("runtime");
    group.sampling_mode(SamplingMode::Flat).sample_size(20);
    for (operation, options) in OPERATIONS {
        group.bench_function(operation, |bencher| {
            let sidle = &*sidle;
            bencher.iter_custom(|count| {
                let mut command = Command::new(sidle);
                command.arg("run").args(options).arg(path("parts/operations.sid"));
                let ran = command.args([operation, &count.to_string()]).output().unwrap();
                assert!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stderr));
                Duration::from_nanos(String::from_utf8_lossy(&ran.stdout).trim().parse().unwrap())
            });
        });
    }
}
