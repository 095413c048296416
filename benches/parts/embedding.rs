//! What it costs to cross between a host and its program.

use criterion::Criterion;
use sidle::Runtime;

const SOURCE: &str = "
    extern fn host(n: int) -> int;
    extern fn back(n: int) -> int;
    fn next(n: int) -> int { n + 1 }
    fn host_calls(count: int) { for n in 0..count { host(n); } }
    fn calls_back(count: int) { for n in 0..count { back(n); } }";

pub fn crossings(criterion: &mut Criterion) {
    let builder = Runtime::builder()
        .function("host", |_, n: i64| Ok(n + 1))
        .function("back", |caller, n: i64| Ok(caller.call::<i64>("next", n)?));
    let compile = || builder.compile("crossings.sid", SOURCE).unwrap();
    let mut runtime = compile();
    let mut group = criterion.benchmark_group("embedding");
    group.bench_function("new_runtime", |bencher| bencher.iter(compile));
    group.bench_function("call", |bencher| bencher.iter(|| runtime.call::<i64>("next", 1).unwrap()));
    for name in ["host_calls", "calls_back"] {
        group.bench_function(name, |bencher| {
            bencher.iter_custom(|count| {
                let started = std::time::Instant::now();
                runtime.call::<()>(name, count as i64).unwrap();
                started.elapsed()
            });
        });
    }
}
