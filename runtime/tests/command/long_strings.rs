//! The built-ins go through long strings in steps of 256 KiB, between which the strings may move.

use crate::sandbox::{STRESS_MODES, run};

#[test]
fn results_at_the_ends_of_steps_are_right() {
    let source = r#"fn main() {
        let step = 256 << 10;
        for before in [step - 3, step, 2 * step + 1] {
            let padding = "x".repeat(before);
            let text = padding + "needle" + padding;
            let found = text.find("needle").unwrap() - before;
            let long = text.find(padding.slice(1, before) + "ne").unwrap();
            let (longer, last) = (text.contains("needles"), (padding + "!").find("!").unwrap() - before);
            println("{found} {long} {longer} {last}");
            let (lower, higher, same) = (padding + "a", padding + "b", padding + "needle" + padding);
            println("{lower < higher} {padding < text} {text <= padding} {text >= same}");
        }
        let digits = "0".repeat(2 * step) + "2.5";
        let (letter, point) = ((digits + "x").parse_float(), (digits + ".").parse_float());
        println("{digits.parse_float().unwrap()} {letter.is_some()} {point.is_some()}");
    }"#;
    let expected = "0 1 false 0\ntrue true false true\n".repeat(3) + "2.5 false false\n";
    for mode in [&[][..], STRESS_MODES[1]] {
        run(source, mode).expect(0, &expected, &[]);
    }
}

#[test]
fn each_step_is_a_safepoint() {
    let source = r#"fn safepoints(work: fn() -> bool) -> int {
        let before = gc_count();
        assert(work());
        gc_count() - before
    }
    fn main() {
        let (text, same) = ("0".repeat(4 << 20), "0".repeat(4 << 20));
        assert(safepoints(|| !text.contains("1")) >= 15);
        assert(safepoints(|| text <= same) >= 15);
        assert(safepoints(|| text.parse_float().is_some()) >= 15);
    }"#;
    run(source, &["--gc-stress"]).expect(0, "", &[]);
}
