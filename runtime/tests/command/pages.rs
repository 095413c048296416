//! The data in the HTML pages. `runtime/pages/tests` tests what a browser makes of it.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, project_path};

const VIEWS: &str = r#"
declare void @sidle_gc()
declare ptr addrspace(1) @sidle_alloc(i64, i64)

define i64 @read(ptr addrspace(1) %object, i64 %index) gc "statepoint-example" {
  call void @sidle_gc()
  %field = getelementptr i8, ptr addrspace(1) %object, i64 24
  %element = getelementptr i64, ptr addrspace(1) %object, i64 %index
  %fresh = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  %first = load i64, ptr addrspace(1) %field
  %second = load i64, ptr addrspace(1) %element
  call void @sidle_gc()
  %sum = add i64 %first, %second
  ret i64 %sum
}
"#;

fn data_of(page: &str) -> Value {
    let (_, rest) = page.split_once(r#"id="data">"#).unwrap();
    serde_json::from_str(rest.split_once("</script>").unwrap().0).unwrap()
}

fn explain(sandbox: &Sandbox, arguments: &[&str]) -> Value {
    sandbox.sidle(&[&["explain", "-o", "page.html"], arguments].concat()).expect(0, "", &[]);
    data_of(&sandbox.read("page.html"))
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().unwrap().iter()
}

#[test]
fn explain_tells_bases_from_derived_and_recomputed_pointers() {
    let data = explain(&Sandbox::with(&[("views.ll", VIEWS)]), &["views.ll", "-O0"]);
    let at_line = |line: u32| {
        let safepoints = items(&data["functions"][0]["compiled"]["safepoints"]);
        let found = safepoints.filter(|each| each["lines"] == json!([[0, line]])).last().unwrap();
        let original = |name: &Value| name.as_str().map(|name| name.split('.').next().unwrap().to_owned());
        let summary = |pointer: &Value| {
            let places = items(&pointer["places"]).count();
            json!([original(&pointer["value"]), original(&pointer["from"]), pointer["recomputed"], places > 0])
        };
        Value::from_iter(items(&found["pointers"]).map(summary))
    };
    let object = json!(["%object", null, null, true]);
    assert_eq!(at_line(6), json!([object]));
    assert_eq!(at_line(9), json!([object, ["%element", "%object", null, true], ["%field", "%object", 24, false]]));
    assert_eq!(at_line(12), json!([]));
}

#[test]
fn explain_shows_the_code_that_runs_and_accounts_for_every_root() {
    let sandbox = Sandbox::with(&[]);
    for (example, options) in [
        ("calculator.sid", &["-O2"][..]),
        ("derived_pointer.sid", &["-O0", "--gc", "semispace"]),
        ("locals_in_allocas.ll", &["-O0"]),
    ] {
        let path = project_path("examples").join(example);
        let arguments = [&[path.to_str().unwrap()], options].concat();
        let data = explain(&sandbox, &arguments);
        let compiled = || items(&data["functions"]).map(|each| &each["compiled"]).filter(|each| !each.is_null());

        let listing = sandbox.sidle(&[&["emit", "--stage", "asm"], &arguments[..]].concat()).out;
        let instructions = listing.lines().filter(|line| line.starts_with("  ") && !line.starts_with("  ;"));
        let mut emitted: Vec<&str> = instructions.map(|line| line[8..].split(" ; ").next().unwrap().trim()).collect();
        let mut shown: Vec<&str> =
            compiled().flat_map(|each| items(&each["code"])).map(|row| row["text"].as_str().unwrap()).collect();
        emitted.sort_unstable();
        shown.sort_unstable();
        assert_eq!(shown, emitted, "{example}");

        for function in compiled() {
            for safepoint in items(&function["safepoints"]).filter(|each| !each["offset"].is_null()) {
                let call = items(&function["code"]).find(|row| row["offset"] == safepoint["offset"]).unwrap();
                let words = call["map"].as_str().unwrap().split([' ', ',', '(', ')']);
                let mapped: std::collections::BTreeSet<&str> =
                    words.filter(|word| !["", "no", "roots", "derived", "from"].contains(word)).collect();
                let held = items(&safepoint["pointers"]).flat_map(|pointer| items(&pointer["places"]));
                let places = held.chain(items(&safepoint["allocas"])).map(|place| place.as_str().unwrap());
                assert_eq!(mapped, places.collect(), "{example}: {safepoint}");
                assert!(example.ends_with(".ll") || safepoint["allocas"] == json!([]), "{safepoint}");
            }
        }
    }
}

#[test]
fn explain_does_not_take_the_stack_check_for_a_safepoint() {
    let ir = r#"
declare token @llvm.experimental.gc.statepoint.p0(i64, i32, ptr, i32, i32, ...)
define void @collect() gc "statepoint-example" {
  %token = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(
      i64 0, i32 0, ptr elementtype(void ()) @other, i32 0, i32 0, i32 0, i32 0)
  ret void
}
define void @other() gc "statepoint-example" {
  ret void
}"#;
    let data = explain(&Sandbox::with(&[("given.ll", ir)]), &["given.ll"]);
    let compiled = &data["functions"][0]["compiled"];
    let mapped: Vec<&Value> = items(&compiled["code"]).filter(|row| row["map"].is_string()).collect();
    assert_eq!(Vec::from_iter(mapped.iter().map(|row| &row["text"])), ["call @other", "call <StackOverflow>"]);
    assert_eq!(compiled["safepoints"][0]["offset"], mapped[0]["offset"]);
}

#[test]
fn explain_loses_no_file() {
    let sandbox = Sandbox::with(&[("good.sid", "fn main() {}"), ("bad.sid", "fn main() {"), ("page.html", "old")]);
    sandbox.sidle(&["explain", "bad.sid", "-o", "page.html"]).expect(2, "", &["bad.sid:1:"]);
    sandbox.sidle(&["explain", "good.sid", "-o", "./good.sid"]).expect(2, "", &["it is the program"]);
    sandbox.sidle(&["explain", "good.sid", "-o", "no/page.html"]).expect(2, "", &["cannot write no/page.html"]);
    assert_eq!([sandbox.read("page.html"), sandbox.read("good.sid")], ["old", "fn main() {}"]);
}

fn report(source: &str, status: i32, arguments: &[&str]) -> Value {
    let sandbox = Sandbox::with(&[("main.sid", source), ("page.html", &"stale ".repeat(100_000))]);
    let ran = sandbox.sidle(&[arguments, &["main.sid", "--gc-report", "page.html"]].concat());
    assert_eq!(ran.status, Some(status), "{}", ran.err);
    let page = sandbox.read("page.html");
    assert!(page.len() < 500_000 && page.starts_with("<!doctype"), "{} bytes", page.len());
    data_of(&page)
}

fn bytes_at(data: &Value, line: u32) -> f64 {
    items(&data["sites"]).find(|site| site["line"] == line).map_or(0.0, |site| site["bytes"].as_f64().unwrap())
}

/// Each iteration allocates 16 bytes on line 6 and 48 on line 7.
fn churn(turns: u32, threads: u32) -> String {
    format!(
        "struct Small {{ a: int }}
struct Large {{ small: Small, b: int, c: int, d: int, e: int }}
struct Holder {{ last: Option<Large> }}
fn churn(holder: Holder) {{
    for turn in 0..{turns} {{
        let small = Small {{ a: turn }};
        holder.last = Some(Large {{ small, b: 1, c: 2, d: 3, e: 4 }});
    }}
}}
fn main() {{
    let (holders, others) = (Vec::new(), Vec::new());
    for _ in 0..{threads} {{ holders.push(Holder {{ last: None }}); }}
    for index in 1..{threads} {{ others.push(spawn(|| churn(holders[index]))); }}
    churn(holders[0]);
    for other in others {{ other.join(); }}
    println(\"{{holders[0].last.unwrap().small.a}}\");
}}"
    )
}

#[test]
fn the_report_of_a_program_that_never_collects_is_exact() {
    for command in [&["run"][..], &["bench", "--runs", "1"]] {
        let data = report(&churn(500, 1), 0, command);
        assert_eq!((&data["minor"], bytes_at(&data, 6), bytes_at(&data, 7)), (&json!([]), 8000.0, 24000.0));
        assert_eq!(data["sampledBytes"], data["stats"]["bytes_allocated"]);
        assert_eq!((&data["sites"][0]["objects"], &data["sites"][0]["function"]), (&json!(500.0), &json!("churn")));
    }
}

#[test]
fn the_report_estimates_what_all_threads_allocate() {
    for collector in ["generational", "semispace", "concurrent"] {
        let data = report(&churn(1_000_000, 3), 0, &["run", "--gc", collector]);
        // A tenth is more than six standard deviations.
        for (line, bytes) in [(6, 48e6), (7, 144e6)] {
            let ratio = bytes_at(&data, line) / bytes;
            assert!((0.9..1.1).contains(&ratio), "{collector}, line {line}: {ratio}");
        }
    }
}

#[test]
fn the_report_charges_the_prelude_to_its_caller_and_outlives_a_trap() {
    let source =
        "fn main() {\n    let all = Vec::new();\n    for n in 0..1000000 { all.push(n); }\n    panic(\"full\");\n}";
    for level in ["-O0", "-O2"] {
        let data = report(source, 70, &["run", level]);
        let top = &data["sites"][0];
        assert_eq!((&top["line"], &top["text"]), (&json!(3), &json!("    for n in 0..1000000 { all.push(n); }")));
        assert!(top["routes"][0]["callee"].as_str().unwrap().starts_with("Vec::push"), "{top}");
        let ratio = bytes_at(&data, 3) / data["stats"]["bytes_allocated"].as_f64().unwrap();
        assert!((0.99..1.01).contains(&ratio), "{ratio}");
        assert!(data["failure"].as_str().unwrap().contains("full"));
    }
}

#[test]
fn the_report_stays_small_and_counts_every_collection() {
    let data = report(&churn(55_000, 1), 0, &["run", "--gc-stress"]);
    let buckets = items(&data["minor"]).chain(items(&data["full"]));
    let counted: u64 = buckets.map(|bucket| bucket["count"].as_u64().unwrap()).sum();
    assert!(counted > 100_000 && data["stats"]["collections"] == counted, "{counted}");
}

#[test]
fn what_an_embedder_compiles_can_be_listed() {
    let script = "extern fn next(n: int) -> int; fn twice(n: int) -> int { next(next(n)) }";
    let module = "declare i64 @next(i64)\ndefine i64 @twice(i64 %n) {\n%m = call i64 @next(i64 %n)\nret i64 %m\n}";
    let sandbox = Sandbox::with(&[("a.sid", script), ("a.ll", module)]);
    for file in ["a.sid", "a.ll"] {
        let listed = sandbox.sidle(&["emit", "--stage", "asm", file]);
        assert!(listed.out.contains("twice"), "{}", listed.err);
        sandbox.sidle(&["explain", file, "-o", "page.html"]).expect(0, "", &[]);
        assert!(sandbox.read("page.html").contains("twice"));
    }
}
