//! Holds the expansions of wide integers and of LLVM's intrinsics to Rust's own arithmetic, on seeded operands.
//!
//! The fuzzer cannot: its interpreter runs the same expansions as the JIT. Each case here becomes a program that reaches
//! `unreachable` if a result is wrong, and then goes through all of the fuzzer's checks.

mod floats;
mod integers;

use std::fmt::Write;

use sidle_driver::input::{Input, Language};
use sidle_validate::fuzz::{Program, Standard, judge};

const ROWS: usize = 96;
/// Of those, this many are also written as constants, for the folds.
const FOLDED_ROWS: usize = 3;

/// The bits of the result for the bits of three operands; `None` where it is undefined.
type Oracle<'a> = &'a dyn Fn([u128; 3]) -> Option<u128>;

fn mask(bits: u32) -> u128 {
    u128::MAX >> (128 - bits)
}

/// Mostly runs of equal bits, which make carries, and are near the limits.
fn integer(random: &mut fastrand::Rng, bits: u32) -> u128 {
    let (any, run) = (random.u128(..) >> random.u32(..128), mask(random.u32(1..=bits)));
    let near = [0, run, !run, any, !any, run ^ any, mask(bits) >> 1, random.u128(..), random.u128(..)];
    near[random.usize(..near.len())].wrapping_add_signed(random.i128(-1..=1)) & mask(bits)
}

/// `body` computes the `i128` `%r` from `%a`, `%b` and `%c`, which are integers of `bits` bits.
#[track_caller]
fn check(bits: u32, operand: fn(&mut fastrand::Rng, u32) -> u128, body: &str, oracle: Oracle) {
    let mut random = fastrand::Rng::with_seed(bits.into());
    let draws = (0..50 * ROWS).map(|_| [(); 3].map(|()| operand(&mut random, bits)));
    let rows: Vec<_> = draws.filter_map(|operands| Some((operands, oracle(operands)?))).take(ROWS).collect();
    assert!(rows.len() > ROWS / 2, "few operands suit {body}");
    let ty = format!("i{bits}");
    let (row, mut calls) = (format!("{{ {ty}, {ty}, {ty}, i128 }}"), String::new());
    let table: Vec<_> =
        rows.iter().map(|([a, b, c], r)| format!("{row} {{ {ty} {a}, {ty} {b}, {ty} {c}, i128 {r} }}")).collect();
    for ([a, b, c], r) in &rows[..FOLDED_ROWS] {
        writeln!(calls, "call void @check({ty} {a}, {ty} {b}, {ty} {c}, i128 {r})").unwrap();
    }
    let text = format!(
        "@rows = global [{count} x {row}] [{table}]
        define internal void @check({ty} %a, {ty} %b, {ty} %c, i128 %expected) alwaysinline {{
            {body}
            %is_right = icmp eq i128 %r, %expected
            br i1 %is_right, label %right, label %wrong
        right:
            ret void
        wrong:
            call void @llvm.trap()
            unreachable
        }}
        define i32 @main() {{
        entry:
            {calls}
            br label %loop
        loop:
            %index = phi i64 [ 0, %entry ], [ %next, %loop ]
            %address = getelementptr {row}, ptr @rows, i64 %index
            %row = load {row}, ptr %address
            %a = extractvalue {row} %row, 0
            %b = extractvalue {row} %row, 1
            %c = extractvalue {row} %row, 2
            %r = extractvalue {row} %row, 3
            call void @check({ty} %a, {ty} %b, {ty} %c, i128 %r)
            %next = add i64 %index, 1
            %is_done = icmp eq i64 %next, {count}
            br i1 %is_done, label %done, label %loop
        done:
            ret i32 0
        }}",
        count = rows.len(),
        table = table.join(",\n"),
    );
    let program = Program::Text(Input::new("case.ll", text, Language::Ir));
    if let Err(finding) = judge(&Standard, program, &[], None) {
        panic!("{body}\n{}", finding.message);
    }
}

/// The instruction that makes `%r` of `%x`, an integer of `bits` bits.
fn widened(bits: u32) -> String {
    format!("%r = {} i{bits} %x to i128", if bits < 128 { "zext" } else { "bitcast" })
}
