//! The rows that `inline` is made of.

use sidle_ir::{Module, text};
use sidle_passes::{find_pass, run_passes, run_passes_observed};

const CALLS_A_HELPER: &str = "
define internal i64 @twice(i64 %n) {
  %sum = add i64 %n, %n
  ret i64 %sum
}
define i64 @four() {
  %four = call i64 @twice(i64 2)
  ret i64 %four
}";

fn read(input: &str) -> Module {
    text::read("parts.ll", input).unwrap()
}

fn after(input: &str, names: &[&str]) -> String {
    let mut module = read(input);
    run_passes(&mut module, &Vec::from_iter(names.iter().map(|name| find_pass(name).unwrap())));
    text::print(&module)
}

#[test]
fn each_part_does_only_its_own_work() {
    let inlined = after(CALLS_A_HELPER, &["inline-calls"]);
    assert!(
        !inlined.contains("call i64") && inlined.contains("add i64 2, 2") && inlined.contains("@twice"),
        "{inlined}"
    );
    let pruned = after(CALLS_A_HELPER, &["inline-calls", "remove-unused"]);
    assert!(pruned.contains("add i64 2, 2") && !pruned.contains("define internal"), "{pruned}");

    let recursive = include_str!("inline_recursion.ll");
    let calls = |names: &[&str]| after(recursive, names).matches(" call ").count();
    assert_eq!(calls(&["inline-calls"]), calls(&[]));
    assert!(calls(&["inline-recursion"]) > calls(&[]));
}

#[test]
fn an_observer_sees_the_steps_that_the_row_lists() {
    let inline = find_pass("inline").unwrap();
    let inputs = [CALLS_A_HELPER, include_str!("inline_closure.ll"), include_str!("inline_recursion.ll")];
    let mut all_seen = Vec::new();
    for input in inputs {
        let (mut module, mut seen) = (read(input), Vec::new());
        run_passes_observed(&mut module, &[inline], |pass, _, function| seen.push((function.symbol, pass.name)));
        assert_eq!(text::print(&module), after(input, &["inline"]));
        for function in &module.functions {
            let mut listed = inline.steps().into_iter();
            let mut own = seen.iter().filter(|(symbol, _)| *symbol == function.symbol);
            assert!(own.all(|(_, name)| listed.any(|step| step.name == *name)), "{seen:?}");
        }
        all_seen.extend(seen.into_iter().map(|(_, name)| name));
    }
    assert!(inline.steps().iter().all(|step| all_seen.contains(&step.name)));
}
