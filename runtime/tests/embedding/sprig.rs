//! The example language.

use std::io::Read;
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::{fs, io, thread};

use sidle::Builder;

use crate::modes;

#[allow(dead_code, reason = "its `main` prints")]
#[path = "../../examples/sprig/main.rs"]
mod example;

use example::session::{Failure, Session, run};

/// Both output streams, in the order of their writes.
#[derive(Clone, Default)]
struct Transcript(Arc<Mutex<Vec<u8>>>);

impl io::Write for Transcript {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Transcript {
    fn of(builder: &Builder) -> (Builder, Transcript) {
        let transcript = Transcript::default();
        (builder.clone().stdout(transcript.clone()).stderr(transcript.clone()), transcript)
    }

    fn text(&self) -> String {
        String::from_utf8(self.0.lock().unwrap().clone()).unwrap()
    }
}

/// What the command would print.
fn output(builder: &Builder, source: &str) -> String {
    let (builder, transcript) = Transcript::of(builder);
    match run(&builder, "a.sprig", source) {
        Ok(()) => transcript.text(),
        Err(Failure::Error(text)) => transcript.text() + &text,
        Err(Failure::Exit(status)) => format!("{}exit {status}", transcript.text()),
    }
}

/// Gives a REPL the lines that start with `> `, and expects the others from it.
fn converse(builder: &Builder, dialogue: &str) {
    let lines = dialogue.lines().map(str::trim_start).filter(|line| !line.is_empty());
    let (inputs, outputs): (Vec<_>, Vec<_>) = lines.partition(|line| line.starts_with("> "));
    let inputs = String::from_iter(inputs.iter().flat_map(|line| [&line[2..], "\n"]));
    let (builder, transcript) = Transcript::of(builder);
    Session::new(&builder).unwrap().repl(inputs.as_bytes(), transcript.clone(), false).unwrap();
    assert_eq!(Vec::from_iter(transcript.text().lines().map(str::trim_start)), outputs);
}

#[test]
fn the_tour_runs() {
    let expected = "[1, 1, 3, 4, 5]\n[10, 20, 30]\nfalse\n21\n[\"cannot test\", true]\n6\n";
    for mode in modes() {
        assert_eq!(output(&mode, include_str!("../../examples/sprig/tour.sprig")), expected);
    }
}

/// The expected outputs are Chez Scheme's.
#[test]
fn the_benchmarks_run_under_stress() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../benches/sprig");
    let read = |path: &str| fs::read_to_string(folder.join(path)).unwrap();
    let sizes = read("sizes.tsv");
    assert_eq!(sizes.lines().skip(1).count(), 5);
    for row in sizes.lines().skip(1) {
        let [name, small, _] = row.split('\t').collect::<Vec<_>>()[..] else { panic!("{row}") };
        for mode in &modes()[1..] {
            let printed = output(&mode.clone().arguments([small]), &read(&format!("{name}/main.sprig")));
            assert_eq!(printed, read(&format!("{name}/small.out")), "{name}");
        }
    }
}

#[test]
fn tail_calls_use_no_stack() {
    let source = "\
fun ping(n, next) = if n == 0 then 7 else next(n - 1, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11)
fun pong(n, a, b, c, d, e, f, g, h, i, j, k) = try raise n catch | m -> ping(m, pong) end
fun steps(n, then_) = if n == 0 then then_(0) else steps(n - 1, fn(sum) -> then_(sum + n))
print([ping(100000, pong), steps(100000, fn(sum) -> sum)])";
    for optimise in [false, true] {
        assert_eq!(output(&modes()[0].clone().stack_size(64 << 10).optimise(optimise), source), "[7, 5000050000]\n");
    }
}

#[test]
fn the_repl_keeps_what_earlier_inputs_defined() {
    let dialogue = r#"
        > record Point(x, mutable y)
        > record Origin
        > let p = Point(1, [Origin, "two"])
        > fun shift(by) = fn(point) -> match point with
        >   | Origin -> Point(by, 0)
        >   | Point(x, y) -> Point(x + by, y)
        >   end
        > [shift(2)(p), shift(-3)(Origin), shift]
        [Point(3, [Origin, "two"]), Point(-3, 0), <function>]
        > p.y <- p.x :: p.x
        > [p, p == Point(1, 1 :: 1), p != Point(1, 1 :: 2), "a" == 'a', "a" == [], Origin == []]
        [Point(1, [1 :: 1]), true, true, true, false, false]
        > fun old() = p.x
        > record Point(x)
        > let p = Point(9)
        > let x = old() in [x, p.x]
        [1, 9]
        > extern abs(int): int
        > extern atol(string): long
        > abs(atol("-12"))
        12"#;
    modes().iter().for_each(|mode| converse(mode, dialogue));
}

#[test]
fn the_repl_survives_errors() {
    let dialogue = r#"
        > let kept = [1]
        > let kept = 1 + kept
        input 2:1:14: expected an integer, but got [1]
        > let lost = raise "no"
        uncaught exception: "no"
        > lost
        input 4:1:1: `lost` is not defined
        > 1 + )
        input 5:1:5: expected an expression, but found `)`
        > kept
        [1]
        > (1 +
        input 7:1:5: expected an expression, but the text ends"#;
    modes().iter().for_each(|mode| converse(mode, dialogue));
}

#[test]
fn a_session_survives_overflow_missing_functions_and_interrupts() {
    let (builder, transcript) = Transcript::of(&modes()[0]);
    let mut session = Session::new(&builder).unwrap();
    session
        .evaluate("a", "fun deep(n) = 1 + deep(n)\nfun spin(n) = try spin(n) catch | _ -> 0 end\nfun idle() = idle()")
        .unwrap();
    let interrupter = session.runtime.interrupter();
    let mut fails = |source, words| match session.evaluate("b", source) {
        Err(Failure::Error(text)) => assert!(text.contains(words), "{text}"),
        other => panic!("{other:?}"),
    };
    fails("deep(0)", "stack overflow\n  at deep (a:1:");
    fails("spin(0)", "stack overflow");
    fails("extern strlenn(string): long\nstrlenn('')", "strlenn");
    thread::scope(|scope| {
        scope.spawn(|| {
            while !interrupter.interrupt() {
                thread::yield_now();
            }
        });
        fails("idle()", "interrupt");
    });
    assert_eq!(session.evaluate("c", "6 * 7\nextern exit(int)\nexit(3)"), Err(Failure::Exit(3)));
    assert_eq!(transcript.text(), "42\n");
}

#[test]
fn arithmetic_is_exact_or_raises() {
    let (least, most) = (-(1i128 << 62), (1 << 62) - 1);
    let numbers = [least, least + 1, -(1 << 31), -7, -1, 0, 1, 2, 7, 1 << 31, most - 1, most];
    let source = format!(
        "fun each(list, visit) = match list with | [] -> () | head :: tail -> visit(head); each(tail, visit) end
fun attempt(compute) = try compute() catch | Error(_, operator) -> operator end
each({numbers:?}, fn(a) -> each({numbers:?}, fn(b) -> print([attempt(fn() -> a + b), attempt(fn() -> a - b),
  attempt(fn() -> a * b), attempt(fn() -> a / b), attempt(fn() -> a % b), a < b, a <= b, a > b, a >= b, a == b])))"
    );
    let mut expected = String::new();
    for (a, b) in numbers.iter().flat_map(|&a| numbers.map(|b| (a, b))) {
        let results = [
            ("+", Some(a + b)),
            ("-", Some(a - b)),
            ("*", Some(a * b)),
            ("/", a.checked_div(b)),
            ("%", a.checked_rem(b)),
        ];
        let shown = results.map(|(operator, result)| {
            result.filter(|it| (least..=most).contains(it)).map_or(format!("{operator:?}"), |it| it.to_string())
        });
        expected += &format!("[{}, {}, {}, {}, {}, {}]\n", shown.join(", "), a < b, a <= b, a > b, a >= b, a == b);
    }
    for optimise in [false, true] {
        assert_eq!(output(&modes()[0].clone().optimise(optimise), &source), expected);
    }
}

#[test]
fn each_misuse_of_a_value_raises_an_error() {
    let misuses = [
        ("1 + 'a'", "3: expected an integer, but got \"a\""),
        ("[] < 1", "4: expected an integer, but got []"),
        ("if 0 then 1", "4: expected true or false, but got 0"),
        ("3(4)", "2: expected a function of arity 1, but got 3"),
        ("'a'()", "4: expected a function of arity 0, but got \"a\""),
        ("[1]()", "4: expected a function of arity 0, but got [1]"),
        ("[print].head(1, 2)", "13: expected a function of arity 2, but got <function>"),
        ("true.head", "5: expected a `Cons`, but got true"),
        ("let [a] = [1, 2] in a", "1: no pattern matches [1, 2]"),
        ("@field([1], 2)", "1: there is no field 2"),
        ("@field(fn() -> 1, 0)", "1: there is no field 0"),
        ("@print([])", "1: expected a string, but got []"),
        ("@argument(0)", "1: there is no argument 0"),
        ("extern abs(int): int\nabs(2147483648)", "1: C's `int` cannot hold 2147483648"),
        ("extern strlen(string): long\nstrlen(())", "1: expected a string, but got ()"),
        ("extern atol(string): long\natol('4611686018427387904')", "1: integer overflow in \"atol\""),
    ];
    for (source, message) in misuses {
        assert_eq!(output(&modes()[0], source), format!("a.sprig:1:{message}\n"));
    }
}

#[test]
fn mistakes_have_their_places() {
    let mistakes = [
        ("1 +\n  nothing", "2:3: `nothing` is not defined"),
        ("print(1, 2)", "1:1: `print` takes 1, but is given 2"),
        ("match 1 with | Cons(a) -> a end", "1:20: `Cons` takes 2, but is given 1"),
        ("match 1 with | a + 1 -> a end", "1:18: a pattern is"),
        ("[1].head <- 2", "1:10: `head` is not a `mutable` field of `Cons`"),
        ("1 <- 2", "1:3: only a field can be set"),
        ("1 2", "1:3: expected an operator, or a new line that is not indented, but found `2`"),
        ("record Cons(a)", "1:1: `Cons` belongs to the prelude"),
        ("record point", "1:8: expected a name with a capital"),
        ("extern f()\nextern f(int)", "2:1: `f` is declared already"),
        ("@nothing()", "1:1: there is no primitive `@nothing`"),
        ("4611686018427387904", "1:1: `4611686018427387904` is not an integer of 63 bits"),
        ("\u{feff}nothing", "1:1: `nothing` is not defined"),
        (&format!("[{}1]", "1, ".repeat(300)), "1:1: this list is too long"),
        ("'é", "1:1: this string does not end"),
        ("'é' é", "1:5: unexpected character 'é'"),
    ];
    for (source, message) in mistakes {
        let printed = output(&modes()[0], source);
        assert!(printed.starts_with(&format!("a.sprig:{message}")), "{printed}");
    }
}

#[test]
fn nesting_is_limited() {
    let shapes = [
        ("(", ")"),
        ("", " + 1"),
        ("-(", ")"),
        ("[", "]"),
        ("", "()"),
        ("fn() -> ", ""),
        ("let a = 1 in ", ""),
        ("try ", " catch | 0 -> 0 end"),
    ];
    let check = move || {
        for (before, after) in shapes {
            let nest = |depth| output(&modes()[0], &format!("{}1{}", before.repeat(depth), after.repeat(depth)));
            assert!(nest(100_000).ends_with("expressions nest more than 250 deep\n"), "{before}{after}");
            assert!(!nest(120).contains("nest"), "{before}{after}");
        }
        let sums_in_sums = "(".repeat(100) + "1" + &(" + 1".repeat(100) + ")").repeat(100);
        assert!(output(&modes()[0], &sums_in_sums).ends_with("nest more than 250 deep\n"));
        assert_eq!(output(&modes()[0], &format!("print(1{})", " + 1".repeat(245))), "246\n");
    };
    // The stack of a main thread.
    thread::Builder::new().stack_size(8 << 20).spawn(check).unwrap().join().unwrap();
}

fn replies(lines: &str) -> String {
    let (builder, transcript) = Transcript::of(&modes()[0]);
    Session::new(&builder).unwrap().repl(lines.as_bytes(), transcript.clone(), false).unwrap();
    transcript.text()
}

#[test]
fn the_repl_reads_an_input_of_several_lines_as_a_file_does() {
    let tour = include_str!("../../examples/sprig/tour.sprig");
    assert_eq!(replies(tour), output(&modes()[0], tour));
    assert_eq!(replies("fun f(n) = if n then 1\n# or\n  else 2\nf(false)\nlet x =\n\n  10\n  - 3\n\nx"), "2\n7\n");
    assert_eq!(
        replies("let x = 10\n  - 3\nx"),
        "input 2:1:3: expected a new line that is not indented, but found `-`\n10\n"
    );
}

#[test]
fn an_unfinished_input_can_be_abandoned() {
    /// Ends at once, as Ctrl-C is pressed.
    struct Press<F>(F);
    impl<F: Fn()> Read for Press<F> {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            self.0();
            Ok(0)
        }
    }
    let (builder, transcript) = Transcript::of(&modes()[0]);
    let mut session = Session::new(&builder).unwrap();
    let is_abandoned = session.is_abandoned.clone();
    let lines = b"(1 +\n".chain(Press(|| is_abandoned.store(true, Relaxed))).chain(&b"5\n"[..]);
    session.repl(io::BufReader::new(lines), transcript.clone(), false).unwrap();
    assert_eq!(transcript.text(), "5\n");
}
