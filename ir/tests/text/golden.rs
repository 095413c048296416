//! Each `accepted/NAME.ll` prints as `NAME.printed`. `SIDLE_BLESS=1` rewrites those.

use sidle_ir::text::{read, span_at};
use sidle_ir::{MemoryReach, MemoryUse};

use crate::{accepted_files, reprint};

#[test]
fn files_print_as_expected_and_then_stay_the_same() {
    for (path, text) in accepted_files() {
        let (printed, expected) = (reprint(&text), path.with_extension("printed"));
        if std::env::var_os("SIDLE_BLESS").is_some() {
            std::fs::write(&expected, &printed).unwrap();
        }
        assert_eq!(printed, std::fs::read_to_string(&expected).unwrap(), "{}", path.display());
        assert_eq!(reprint(&printed), printed, "{}", path.display());
    }
}

#[test]
fn a_byte_order_mark_and_crlf_change_nothing() {
    for (_, text) in accepted_files() {
        assert_eq!(reprint(&format!("\u{feff}{}", text.replace('\n', "\r\n"))), reprint(&text));
    }
}

#[test]
fn positions_lead_back_to_the_text() {
    let text =
        "\u{feff}@s = global [2 x i8] c\"\n;\" ; é\r\ndefine i8 @f() {\r\n\t%x = add i8 1, 2 ; sum\r\n ret i8 %x }";
    let module = read("test.ll", text).unwrap();
    let function = &module.functions[0];
    let symbol = module.context.symbols[function.symbol].position;
    let positions = std::iter::once(symbol).chain(function.instructions().map(|value| function[value].position));
    let found: Vec<_> = positions.map(|at| (at.line, at.column, &text[span_at(text, at)])).collect();
    assert_eq!(found, [(3, 1, "define i8 @f() {"), (4, 2, "%x = add i8 1, 2"), (5, 2, "ret i8 %x }")]);
}

#[test]
fn memory_attributes_round_up() {
    for (written, memory, reach) in [
        ("readnone", MemoryUse::None, MemoryReach::Anywhere),
        ("writeonly", MemoryUse::ReadWrite, MemoryReach::Anywhere),
        ("argmemonly readonly", MemoryUse::Read, MemoryReach::Arguments),
        ("memory(argmem: write)", MemoryUse::ReadWrite, MemoryReach::Arguments),
        ("memory(read, argmem: none)", MemoryUse::Read, MemoryReach::Anywhere),
        ("memory(argmem: read, errnomem: write)", MemoryUse::ReadWrite, MemoryReach::Anywhere),
        ("memory(argmem: read, inaccessiblemem: write)", MemoryUse::ReadWrite, MemoryReach::ArgumentsOrInaccessible),
    ] {
        let context = read("test.ll", &format!("declare void @f(ptr) {written}")).unwrap().context;
        let attributes = &context.signature(context.lookup("f").unwrap()).unwrap().attributes;
        assert_eq!((attributes.memory, attributes.reach), (memory, reach), "{written}");
    }
}

#[test]
fn doubling_structs_print_in_little_space() {
    let types: String = (1..100).map(|n| format!("%t{n} = type {{ %t{0}, %t{0} }}\n", n - 1)).collect();
    let printed = reprint(&format!("%t0 = type {{ i8 }}\n{types}@g = external global %t99"));
    assert!(printed.len() < 10_000);
    assert_eq!(reprint(&printed), printed);
}

#[test]
fn long_chains_need_no_stack() {
    let count = 20_000;
    let types: String = (0..count).map(|n| format!("%t{n} = type {{ %t{}* }}\n", (n + 1) % count)).collect();
    let sites: String = (2..count).map(|n| format!("!{n} = !{{!0, i32 {n}, i32 1, !{}}}\n", n - 1)).collect();
    let blocks: String = (0..count).map(|n| format!("b{n}: br i1 %c, label %b{}, label %b{count}\n", n + 1)).collect();
    let text = format!(
        "{types}{sites}!0 = !{{!\"f\", !\"f.sid\"}} !1 = !{{!0, i32 1, i32 1}}
         define void @f(i1 %c, %t0 %t) {{ {blocks} b{count}: ret void, !sidle.at !{} }}",
        count - 1
    );
    let module = read("test.ll", &reprint(&text)).unwrap();
    let function = &module.functions[0];
    let last = function.instructions().last().unwrap();
    assert_eq!(function.layout.len(), count + 1);
    assert_eq!(function.inlined_frames(function[last].location.unwrap()).count(), count - 1);
}
