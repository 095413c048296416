//! Limits on memory hold for all that a program takes in and gives out, and no option is replaced by another value.

use crate::sandbox::{Sandbox, run, stats};

const KEEP: &str = r#"fn main() {
    let kept = array_from(arg_int(0, 1) * 1024, |i| [i; 127]);
    let counter = spawn(|| { gc_collect(); kept.len() / 1024 });
    println("{counter.join()}");
}"#;

/// Gives a figure of `/proc/self/status`, in MiB.
const MEBIBYTES: &str = r#"fn mebibytes(name: string) -> int {
    read_file("/proc/self/status").unwrap().split(name)[1].split("kB")[0].trim().parse_int().unwrap() >> 10
}"#;

#[test]
fn a_program_runs_within_the_limit_on_data_and_traps_beyond_it() {
    let sandbox = Sandbox::with(&[("a.sid", KEEP), ("a.out", "1\n")]);
    let limited = |arguments: &str| sandbox.shell(&format!("ulimit -d 300000; sidle {arguments}"));
    for collector in ["generational", "semispace", "concurrent"] {
        limited(&format!("run --gc {collector} a.sid 20")).expect(0, "20\n", &[]);
        limited(&format!("run --gc {collector} a.sid 300")).expect(70, "", &["trap: out of memory"]);
    }
    limited("run --heap-limit 1G a.sid 300").expect(70, "", &["leaves the heap less than --heap-limit"]);
    limited("run --stack-size 256M a.sid").expect(2, "", &["address space for the stack"]);
    limited("test a.sid").expect(0, "", &["1 passed"]);
    for limit in [100_000, 150_000] {
        sandbox.shell(&format!("ulimit -d {limit}; sidle run a.sid 1")).expect(0, "1\n", &[]);
    }
}

#[test]
fn endless_input_is_read_no_further_than_the_heap_could_hold() {
    let source = r#"fn main() { if args().len() == 0 { read_line(); } else { read_file(args()[0]); } }"#;
    let sandbox = Sandbox::with(&[("a.sid", source)]);
    std::fs::File::create(sandbox.path("sparse")).unwrap().set_len(1 << 33).unwrap();
    for arguments in ["", "/dev/stdin", "/dev/zero", "sparse", "--interpret"] {
        let ran = sandbox.shell(&format!("ulimit -v 2000000; sidle run --heap-limit 8M a.sid {arguments} < /dev/zero"));
        ran.expect(70, "", &["trap: out of memory", "is longer than", "a.sid:1:"]);
    }
}

#[test]
fn a_huge_string_is_not_copied_on_its_way_in_or_out() {
    let program = |body: &str| {
        format!(
            r#"{MEBIBYTES} fn main() {{ {body}; let peak = mebibytes("VmHWM:"); write_file("peak", "{{peak}}"); }}"#
        )
    };
    let sandbox = Sandbox::with(&[]);
    let peak = |body: &str| {
        std::fs::write(sandbox.path("a.sid"), program(body)).unwrap();
        sandbox.shell("touch text; sidle run a.sid < text &> /dev/null").expect(0, "", &[]);
        sandbox.read("peak").parse::<u32>().unwrap()
    };
    let alone = peak(r#"keep_alive("x".repeat(64 << 20))"#);
    for function in ["print(", "eprintln(", r#"write_file("/dev/stdout", "#, r#"write_file("text", "#] {
        assert!(peak(&format!(r#"{function}"x".repeat(64 << 20))"#)) < alone + 24, "{function}");
    }
    for call in ["read_line()", r#"read_file("text")"#] {
        assert!(peak(&format!("assert({call}.unwrap().len() == 64 << 20)")) < alone + 24, "{call}");
    }
}

#[test]
fn a_huge_message_of_a_trap_is_cut_short() {
    let ran = run(r#"fn main() { panic("x".repeat(3 << 20)) }"#, &[]);
    assert!(
        ran.status == Some(70) && ran.err.contains("x... and 2097152 more bytes\n  at main") && ran.err.len() < 2 << 20
    );
}

#[test]
fn the_compilers_memory_is_given_back_before_the_program_runs() {
    let lines =
        String::from_iter((0..1500).map(|i| format!("if cells.len() % 7 == {} {{ cells.push([{i}]); }}\n", i % 7)));
    let source = format!(
        r#"{MEBIBYTES} fn huge(cells: Vec<[int]>) {{ {lines} }}
           fn main() {{ huge(Vec::new()); exit((mebibytes("RssAnon:") * 2 > mebibytes("VmHWM:") - mebibytes("RssFile:")) as int) }}"#
    );
    run(&source, &[]).expect(0, "", &[]);
}

#[test]
fn test_stops_a_program_that_prints_too_much() {
    let sandbox = Sandbox::with(&[("a.sid", r#"fn main() { loop { print("xy"); } }"#), ("a.out", "x\n")]);
    let ran = sandbox.sidle(&["test", "a.sid"]);
    ran.expect(1, "", &[r#"xy"... on line 1, instead of "x\n""#]);
    assert!(ran.err.len() < 500);
}

#[test]
fn a_trap_is_recognised_after_any_amount_of_messages() {
    let source = "// trap: at last\nfn main() { eprintln(\"x\".repeat(5 << 20)); panic(\"at last\") }";
    Sandbox::with(&[("a.sid", source), ("a.out", "")]).sidle(&["test", "a.sid"]).expect(0, "", &["1 passed"]);
}

#[test]
fn a_nursery_is_honoured_or_refused() {
    let churn = "fn main() { for i in 0..1 << 17 { keep_alive([i; 15]); } }";
    for (nursery, fillings) in [("16K", 1024), ("1M", 16)] {
        let collections = stats(churn, &["--heap-limit", "4M", "--nursery", nursery])["collections"].as_u64().unwrap();
        assert!(collections.abs_diff(fillings) <= fillings / 8, "{nursery}: {collections}");
    }
    for options in ["--nursery 8K", "--nursery 1025K", "--nursery 3M --gc semispace"] {
        let options = Vec::from_iter(options.split(' ').chain(["--heap-limit", "4M"]));
        run(churn, &options).expect(2, "", &["--nursery must be at least", "with a heap limit of 4096K"]);
    }
}

#[test]
fn an_option_or_argument_that_could_have_no_effect_is_refused() {
    let sandbox = Sandbox::with(&[("a.sid", "fn main() {}"), ("library.sid", "fn helper() {}")]);
    for (arguments, words) in [
        ("run --interpret --nursery 1M a.sid", "--nursery"),
        ("run --interpret --gc-threads 2 a.sid", "--gc-threads"),
        ("run --interpret --gc-log a.sid", "--gc-log"),
        ("validate library.sid 5", "no `main` to take arguments"),
        ("fuzz --replay a.sid --jobs 2", "--jobs"),
    ] {
        sandbox.shell(&format!("sidle {arguments}")).expect(2, "", &[words]);
    }
}

#[test]
fn an_argument_that_is_no_int_is_named() {
    for text in ["1e6", "1,000", "", " 1", "99999999999999999999"] {
        run("fn main() { exit(arg_int(0, 3)) }", &[text]).expect(70, "", &[&format!("`{text}` is no `int`")]);
    }
}
