//! Dropping a runtime gives everything back. This is a process of its own, so that no other test maps memory meanwhile.
//!
//! `SIDLE_RUNTIMES=10000` makes that many.

use std::{env, fs};

use sidle::{Collector, Handle, Runtime};

const SOURCE: &str = r#"
    extern fn again(n: int) -> [int];
    fn numbers(n: int) -> [int] { gc_collect(); [n; 10_000] }
    fn work(n: int) -> [int] { spawn(|| again(n)).join() }
    fn at(numbers: [int], index: int) -> int { numbers[index] }
"#;

fn use_and_drop(count: i64) {
    for n in 0..count {
        let mut runtime = Runtime::builder()
            .collector([Collector::Generational, Collector::Semispace, Collector::Concurrent][n as usize % 3])
            .optimise(false)
            .function("again", |caller, n: i64| Ok(caller.call::<Handle>("numbers", n)?))
            .compile("a.sid", SOURCE)
            .unwrap();
        let numbers: Handle = runtime.call("work", n).unwrap();
        assert!(runtime.call::<i64>("at", (&numbers, -1)).is_err());
        assert_eq!(runtime.call::<i64>("at", (&numbers, 9)).unwrap(), n);
    }
}

/// Mappings, KiB of address space, resident KiB, and open files.
fn usage() -> [usize; 4] {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let field = |name| status.split_whitespace().skip_while(|&word| word != name).nth(1).unwrap().parse().unwrap();
    let mappings = fs::read_to_string("/proc/self/maps").unwrap().lines().count();
    [mappings, field("VmSize:"), field("VmRSS:"), fs::read_dir("/proc/self/fd").unwrap().count()]
}

#[test]
fn runtimes_leak_nothing() {
    use_and_drop(20);
    let before = usage();
    use_and_drop(env::var("SIDLE_RUNTIMES").map_or(200, |count| count.parse().unwrap()));
    let after = usage();
    println!("before {before:?}, after {after:?}");
    // The C library may keep another arena or two, and a few stacks.
    let slack = [16, 256 << 10, 2 << 10, 0];
    assert!((0..4).all(|index| after[index] <= before[index] + slack[index]));
}
