//! What the JIT promises about the code that it makes.

use crate::sandbox::{Sandbox, run};

/// The instructions of `function` from the target of its last backward jump to that jump. Slow paths, which also jump
/// back, come after the last `ret`.
fn last_loop(source: &str, function: &str) -> Vec<String> {
    let listing = Sandbox::with(&[("main.sid", source)]).sidle(&["emit", "-O0", "--stage", "asm", "main.sid"]).out;
    let body = listing.split("\n\n").find(|body| body.starts_with(&format!("user.{function}:"))).unwrap();
    let hot = &body[..body.rfind(" ret").unwrap()];
    let code: Vec<(&str, &str)> = hot.lines().filter_map(|line| line.trim().split_once("  ")).collect();
    let backward = |&(at, text): &(&str, &'_ str)| text.split_once(" .").is_some_and(|(_, target)| target < at);
    let end = code.iter().rposition(backward).unwrap();
    let start = code.iter().position(|(at, _)| code[end].1.ends_with(at)).unwrap();
    code[start..=end].iter().map(|(_, text)| text.to_string()).collect()
}

fn count(instructions: &[String], words: &str) -> usize {
    instructions.iter().filter(|text| text.contains(words)).count()
}

#[test]
fn a_call_before_a_loop_puts_no_spill_in_it() {
    let source = r#"
        fn dot(a: [float], b: [float], scale: float) -> float {
            println("before");
            let mut sum = 0.0;
            for i in 0..a.len() { sum += a[i] * b[i] * scale; }
            sum
        }
        fn main() { dot([1.0], [2.0], 3.0); }"#;
    let instructions = last_loop(source, "dot");
    assert_eq!(count(&instructions, "*8]"), 2, "{instructions:#?}");
    assert_eq!(["[rsp", "call", "set"].map(|words| count(&instructions, words)), [0; 3], "{instructions:#?}");
}

#[test]
fn allocation_and_barriers_are_inline_and_keep_references_in_registers() {
    let source = "
        struct Link { next: Option<Link> }
        fn grow(head: Link, count: int) {
            for i in 0..count { head.next = Some(Link { next: head.next }); }
        }
        fn main() { grow(Link { next: None }, 3); }";
    let instructions = last_loop(source, "grow");
    assert_eq!(count(&instructions, "cmp rcx, [r15]"), 1, "{instructions:#?}");
    // The store into `head` has the two compares of a barrier, and the one into the new link has none.
    assert_eq!(["[r15+0x78]", "[r15+0x10]"].map(|bound| count(&instructions, bound)), [1, 1], "{instructions:#?}");
    assert_eq!(["rsp", "call"].map(|words| count(&instructions, words)), [0; 2], "{instructions:#?}");
}

#[test]
fn merged_allocations_share_one_limit_check() {
    let source = "
        struct Link { next: Option<Link> }
        static mut KEPT: Option<Link> = None;
        fn main() { KEPT = Some(Link { next: Some(Link { next: Some(Link { next: KEPT }) }) }); }";
    let sandbox = Sandbox::with(&[("main.sid", source)]);
    let checks = |level| sandbox.sidle(&["emit", level, "--stage", "asm", "main.sid"]).out.matches(", [r15]\n").count();
    assert_eq!(["-O0", "-O2"].map(checks), [3, 1]);
}

#[test]
fn the_growth_of_collections_is_cold_and_stays_out_of_line() {
    let source = "fn main() {
        let (items, table) = (Vec::new(), Map::new());
        for i in 0..arg_int(0, 9) { items.push(i); table.insert(i, items); }
        exit(table.len())
    }";
    let listing = Sandbox::with(&[("main.sid", source)]).sidle(&["emit", "--stage", "optimized", "main.sid"]).out;
    for name in ["_grown", "_rebuild"] {
        let definition = listing.lines().find(|line| line.starts_with("define") && line.contains(name));
        assert!(definition.is_some_and(|line| line.contains(" cold")), "{name} in {listing}");
    }
}

#[test]
fn an_unrolled_loop_traps_in_the_same_turn() {
    let source = "fn main() {
        let items = [0; arg_int(0, 0)];
        for i in arg_int(1, 0)..arg_int(2, 0) { items[i] = i; }
    }";
    run(source, &["21", "0", "100"]).expect(70, "", &["index 21"]);
    run(source, &["21", "--", "-1", "20"]).expect(70, "", &["index -1"]);
}

#[test]
fn a_walk_over_a_tree_prefetches_and_a_search_does_not() {
    let prefetches = |body: &str| {
        let source = format!(
            "struct Node {{ left: Option<Node>, right: Option<Node>, key: int }}
            fn visit(tree: Option<Node>) -> int {{ match tree {{ None => 0, Some(node) => 1 + {body} }} }}
            fn main() {{ exit(visit(None)) }}"
        );
        let listing = Sandbox::with(&[("main.sid", &source)]).sidle(&["emit", "-O0", "--stage", "asm", "main.sid"]);
        assert_eq!(listing.status, Some(0), "{}", listing.err);
        listing.out.matches("prefetch").count()
    };
    assert_eq!(prefetches("visit(node.left) + visit(node.right)"), 1);
    assert_eq!(prefetches("if node.key < 0 { visit(node.left) } else { visit(node.right) }"), 0);
}

#[test]
fn a_match_takes_the_right_arm_as_compares_and_as_a_table() {
    for (first, arms, is_table) in [(0, 8, false), (0, 9, true), (-3, 9, true), (5, 12, true)] {
        let cases = first..first + arms;
        let source = format!(
            r#"fn pick(n: int) {{ match n {{ {} _ => print("-") }} }}
            fn main() {{ for n in -5..20 {{ pick(n); }} }}"#,
            String::from_iter(cases.clone().map(|case| format!(r#"{case} => print("<{case}>"), "#)))
        );
        let printed = (-5..20).map(|n| if cases.contains(&n) { format!("<{n}>") } else { "-".into() });
        run(&source, &["-O0"]).expect(0, &String::from_iter(printed), &[]);
        let listing = Sandbox::with(&[("main.sid", &source)]).sidle(&["emit", "-O0", "--stage", "asm", "main.sid"]).out;
        assert_eq!(listing.contains("jmp qword ptr"), is_table, "{listing}");
    }
}

#[test]
fn no_page_is_writable_and_executable() {
    let maps = run(r#"fn main() { print(read_file("/proc/self/maps").unwrap()); }"#, &[]).out;
    let permissions = |line: &str| line.split_whitespace().nth(1).unwrap().to_owned();
    let anonymous: Vec<String> =
        maps.lines().filter(|line| line.split_whitespace().count() == 5).map(permissions).collect();
    assert!(anonymous.contains(&"r-xp".to_owned()), "{maps}");
    assert!(!maps.lines().any(|line| permissions(line).contains("wx")), "{maps}");
}
