//! What it costs to cross between a host and its program, and to add to the program.

use criterion::{BenchmarkId, Criterion, SamplingMode, Throughput};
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
    let next = runtime.function::<i64, i64>("next").unwrap();
    group.bench_function("typed_call", |bencher| bencher.iter(|| next.call(&mut runtime, 1).unwrap()));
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

/// Each line of a session defines a root and a function, and uses those of the line before.
fn session(lines: u64) -> Runtime {
    let first = "
        @kept0 = global REF null
        declare REF @sidle_alloc_bytes(i64)
        declare i64 @sidle_gc_count()
        define i64 @line0(i64 %n) { ret i64 %n }
        define void @minor_collections(i64 %count) {
        entry:
          %before = call i64 @sidle_gc_count()
          %enough = add i64 %before, %count
          br label %loop
        loop:
          %bytes = call REF @sidle_alloc_bytes(i64 4000)
          store volatile i8 1, REF %bytes
          %now = call i64 @sidle_gc_count()
          %more = icmp ult i64 %now, %enough
          br i1 %more, label %loop, label %done
        done:
          ret void
        }";
    let line = "
        @keptLAST = external global REF
        @keptTHIS = global REF null
        declare REF @sidle_alloc(i64, i64)
        declare i64 @lineLAST(i64)
        define i64 @lineTHIS(i64 %n) {
        entry:
          %is_new = icmp eq i64 %n, 0
          br i1 %is_new, label %keep, label %pass
        keep:
          %pair = call REF @sidle_alloc(i64 1, i64 0)
          %last = load REF, ptr @keptLAST
          store REF %last, REF %pair
          store REF %pair, ptr @keptTHIS
          ret i64 0
        pass:
          %is_last = icmp eq i64 %n, 1
          br i1 %is_last, label %done, label %deeper
        done:
          ret i64 1
        deeper:
          %fewer = sub i64 %n, 1
          %depth = call i64 @lineLAST(i64 %fewer)
          %more = add i64 %depth, 1
          ret i64 %more
        }";
    let mut runtime = Runtime::builder().start().unwrap();
    for this in 0..=lines {
        let text = if this == 0 { first.into() } else { line.replace("LAST", &(this - 1).to_string()) };
        let text = text.replace("THIS", &this.to_string()).replace("REF", "ptr addrspace(1)");
        // SAFETY: it uses each global as it was defined.
        unsafe { runtime.add_ir("line.ll", &text) }.unwrap();
        runtime.call::<i64>(&format!("line{this}"), 0).unwrap();
    }
    runtime
}

/// None of the times for each element should grow with the session.
pub fn additions(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("embedding");
    for lines in [1000, 10_000] {
        group.sample_size(10).sampling_mode(SamplingMode::Flat).throughput(Throughput::Elements(lines));
        group.bench_function(BenchmarkId::new("additions", lines), |bencher| bencher.iter(|| session(lines)));
    }
    for lines in [1, 10_000] {
        let mut runtime = std::cell::LazyCell::new(|| session(lines));
        group.throughput(Throughput::Elements(1)).bench_function(BenchmarkId::new("call_after", lines), |bencher| {
            let line = runtime.function::<i64, i64>(&format!("line{lines}")).unwrap();
            bencher.iter(|| line.call(&mut *runtime, 1).unwrap());
        });
        group.bench_function(BenchmarkId::new("minor_collection_after", lines), |bencher| {
            let collect = runtime.function::<i64, ()>("minor_collections").unwrap();
            bencher.iter(|| collect.call(&mut *runtime, 1).unwrap());
        });
    }
}
