//! What `-O2` makes of a function grows in proportion to it.

use sidle_ir::text;

/// Each local changes before one more invoke, and their shared pad reads them all.
fn locals_and_invokes(count: usize) -> String {
    let each = |piece: fn(usize) -> String| (0..count).map(piece).collect::<String>();
    let made = each(|i| format!("%local{i} = alloca i64\nstore i64 0, ptr %local{i}\n"));
    let changed = each(|i| {
        format!("store i64 %x, ptr %local{i}\ninvoke void @use(i64 0) to label %next{i} unwind label %pad\nnext{i}:\n")
    });
    let read = each(|i| format!("%last{i} = load i64, ptr %local{i}\ncall void @use(i64 %last{i})\n"));
    format!(
        "declare void @use(i64)\ndeclare i32 @personality(...)\ndefine void @f(i64 %x) personality ptr @personality {{
         {made} {changed} ret void\npad:\n%caught = landingpad token cleanup\n{read} ret void\n}}"
    )
}

#[test]
fn the_phis_of_a_wide_join_are_bounded() {
    let operands = |count| {
        let mut module = text::read("wide.ll", &locals_and_invokes(count)).unwrap();
        sidle_passes::optimise(&mut module);
        let function = &module.functions[0];
        function.instructions().map(|value| function[value].operands.len()).sum::<usize>()
    };
    let (small, large) = (operands(300), operands(900));
    assert!(small < large && large < 4 * small, "{small} grew to {large}");
}
