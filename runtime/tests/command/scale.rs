//! Large programs give the right answers, from code that grows in proportion.

use crate::sandbox::{STRESS_MODES, Sandbox, run};

fn each(count: usize, piece: impl Fn(usize) -> String) -> String {
    (0..count).map(piece).collect()
}

/// Objects, numbers and views that are all made before any is used, and change in a loop.
fn long_lived_values(count: usize) -> String {
    let made =
        each(count, |i| format!("let mut a{i} = [{i}, 1]; let mut n{i} = arg_int(0, 2); let v{i} = &a{i}[1];\n"));
    let changed = each(count, |i| format!("a{i} = [a{i}[0] + n{i}]; n{i} += 1;\n"));
    let used = each(count, |i| format!("sum += a{i}[0] + n{i} + *v{i} + \"{{n{i}}}\".len();\n"));
    format!(
        "fn main() {{ {made} for _ in 0..arg_int(0, 2) {{ {changed} }} let mut sum = 0; {used} println(\"{{sum}}\"); }}"
    )
}

#[test]
fn many_long_lived_values_are_all_kept() {
    let expected = format!("{}\n", (0..500).map(|i| (i + 5) + 4 + 1 + 1).sum::<usize>());
    for level in ["-O0", "-O2"] {
        for mode in STRESS_MODES {
            run(&long_lived_values(500), &[&[level], mode].concat()).expect(0, &expected, &[]);
        }
    }
}

#[test]
fn relocates_grow_in_proportion_to_long_lived_values() {
    let relocates = |count| {
        let (made, used) =
            (each(count, |i| format!("let a{i} = args();")), each(count, |i| format!("keep_alive(a{i});")));
        let sandbox = Sandbox::with(&[("a.sid", &format!("fn main() {{ {made} {used} }}"))]);
        sandbox.sidle(&["emit", "-O0", "--stage", "statepoints", "a.sid"]).out.matches("gc.relocate").count()
    };
    let (small, large) = (relocates(500), relocates(5_000));
    assert!(small < large && large < 12 * small, "{small} grew to {large}");
}

#[test]
fn a_wide_match_finds_each_string_and_no_other() {
    let key = |i: usize| format!("{}{i}{}", "a long prefix".repeat(i % 3), "é".repeat(i % 7));
    let source = format!(
        r#"fn find(key: string) -> int {{ match key {{ {} "" => -2, "\0" => -3, _ => -1 }} }}
        fn main() {{
            let keys = [{}];
            for i in 0..keys.len() {{
                let key = keys[i];
                assert_eq((find(key), find(key + "\0"), find("b" + key.slice(1, key.len()))), (i, -1, -1));
            }}
            println("{{keys.len()}}");
            assert_eq((find(""), find("\0"), find("\0\0")), (-2, -3, -1));
        }}"#,
        each(300, |i| format!("\"{}\" => {i},", key(i))),
        each(300, |i| format!("\"{}\",", key(i))),
    );
    for level in ["-O0", "-O2"] {
        run(&source, &[level]).expect(0, "300\n", &[]);
    }
}

#[test]
fn a_wide_match_finds_each_range_and_no_gap() {
    let arm = |i: usize| {
        let low = (i as i64 * 37 % 100 - 50) * 10;
        format!("{low}..={} | {} => {low},", low + 5, low + 7)
    };
    let source = format!(
        "fn main() {{ for n in -520..520 {{
            let step = (n + 1000) % 10;
            let wanted = if n >= -500 && n < 500 && (step <= 5 || step == 7) {{ n - step }} else {{ 1 }};
            assert_eq(match n {{ {} _ => 1 }}, wanted);
        }} println(\"done\"); }}",
        each(100, arm)
    );
    for level in ["-O0", "-O2"] {
        run(&source, &[level]).expect(0, "done\n", &[]);
    }
}

#[test]
fn a_huge_function_gets_value_numbering_but_no_inlining() {
    let function = |name: &str, count: usize| {
        let steps = each(count, |i| format!("%v{} = mul i64 %v{i}, %v0\n", i + 1));
        let twice = "%a = xor i64 %v0, 7\n%b = xor i64 %v0, 7\n";
        let end = format!("%r = call i64 @sum(i64 %a, i64 %b, i64 %v{count})\n ret i64 %r");
        format!("define i64 @{name}(i64 %v0) {{\n{twice}{steps}{end}\n}}\n")
    };
    let sum = "define i64 @sum(i64 %a, i64 %b, i64 %c) {\n%x = add i64 %a, %c\n%y = or i64 %x, %b\nret i64 %y\n}\n";
    let sandbox = Sandbox::with(&[("a.ll", &(function("large", 10_000) + &function("huge", 150_000) + sum))]);
    let optimised = sandbox.sidle(&["emit", "--stage", "optimized", "a.ll"]).out;
    assert_eq!((optimised.matches("= xor").count(), optimised.matches("= call").count()), (2, 1));
}

#[test]
fn a_long_run_of_calls_does_not_swell() {
    let source = format!("fn main() {{ let v = Vec::new(); {} }}", each(10_000, |i| format!("v.push({i});")));
    let sandbox = Sandbox::with(&[("a.sid", &source)]);
    let lines = |stage| sandbox.sidle(&["emit", "--stage", stage, "a.sid"]).out.matches("\n  ").count();
    assert!((10_000..2 * lines("ir")).contains(&lines("optimized")));
}
