//! Sizes and offsets, against what C and LLVM give on x86-64 and under other data layouts.

use sidle_ir::text::{print, read};
use sidle_ir::{Scalar, Type, Types};

fn parse(ty: &str) -> (Types, Type) {
    parse_under("", ty)
}

fn parse_under(layout: &str, ty: &str) -> (Types, Type) {
    let text = format!("@g = external global {ty} target datalayout = \"{layout}\"");
    let context = read("test.ll", &text).unwrap().context;
    let ty = context.global(context.lookup("g").unwrap()).unwrap().ty;
    (context.types, ty)
}

#[test]
fn store_size_size_and_alignment() {
    for (text, expected) in [
        ("i1", (1, 1, 1)),
        ("i17", (3, 4, 4)),
        ("i65", (9, 16, 16)),
        ("i256", (32, 32, 16)),
        ("x86_fp80", (10, 16, 16)),
        ("<3 x i32>", (12, 16, 16)),
        ("<9 x i1>", (2, 2, 2)),
        ("<4 x ptr addrspace(1)>", (32, 32, 32)),
        ("{}", (0, 0, 1)),
        ("[0 x i64]", (0, 0, 8)),
        ("[3 x i17]", (12, 12, 4)),
        ("{ i8, i64, i8 }", (24, 24, 8)),
        ("<{ i8, i64, i8 }>", (10, 10, 1)),
        ("{ i8, [18446744073709551615 x i64] }", (u64::MAX, u64::MAX, 8)),
    ] {
        let (types, ty) = parse(text);
        assert_eq!((types.store_size(ty), types.size(ty), types.align(ty)), expected, "{text}");
    }
}

#[test]
fn leaves_come_in_order_with_their_offsets() {
    let (types, ty) = parse("{ i8, [2 x { ptr addrspace(1), i16 }], {}, <2 x ptr addrspace(1)> }");
    let leaves: Vec<_> = types.leaves(ty).iter().map(|leaf| (leaf.offset, leaf.scalar)).collect();
    let (byte, short, reference) = (Scalar::Int { bits: 8 }, Scalar::Int { bits: 16 }, Scalar::REF);
    let expected =
        [(0, byte), (8, reference), (16, short), (24, reference), (32, short), (48, reference), (56, reference)];
    assert_eq!(leaves, expected);
    assert_eq!(types.leaf_count(ty), 7);
    assert_eq!(types.reference_offsets(ty).collect::<Vec<_>>(), [8, 24, 48, 56]);
}

#[test]
fn a_huge_part_without_references_is_not_walked() {
    let (types, ty) = parse("{ [1000000000000 x i8], ptr addrspace(1), [0 x ptr addrspace(1)] }");
    assert_eq!(types.reference_offsets(ty).collect::<Vec<_>>(), [1_000_000_000_000]);
}

#[test]
fn an_address_is_a_constant_plus_scaled_indices() {
    let text = "define ptr @f(ptr %p, i32 %i) {
                  %q = getelementptr { i8, [4 x { i16, i32 }] }, ptr %p, i8 -1, i32 1, i32 %i, i32 1
                  ret ptr %q
                }";
    let module = read("test.ll", text).unwrap();
    let function = &module.functions[0];
    let offset = module.context.types.offset_of(function, function.instructions().next().unwrap()).unwrap();
    assert_eq!((offset.constant, &offset.scaled[..]), (-36 + 4 + 4, &[(function.parameters[1], 8)][..]));
}

#[test]
fn a_data_layout_decides_sizes_and_alignments() {
    for (layout, text, expected) in [
        ("e", "{ i32, i64 }", (12, 4)),
        ("e", "i128", (16, 4)),
        ("e-i64:64", "{ i8, i128 }", (24, 8)),
        ("e-p:32:32", "{ ptr, ptr addrspace(1), i8 }", (12, 4)),
        ("e-p1:32:32", "{ ptr, ptr addrspace(1), ptr addrspace(1) }", (16, 8)),
        ("e-p:16:8", "<3 x ptr>", (8, 8)),
        ("e-pu7(far):128:128:128:32", "[2 x ptr addrspace(\"far\")]", (32, 16)),
        ("e-p5:32:32-A5", "ptr addrspace(\"A\")", (4, 4)),
        ("e-f64:32:64-f80:32", "{ i8, double, x86_fp80 }", (24, 4)),
        ("E-v128:64", "{ i8, <4 x i32> }", (24, 8)),
        ("e-i1:32", "[3 x i1]", (12, 4)),
        ("e-a:128", "{ i8, { i8 } }", (32, 16)),
        ("e-a:128", "<{ i8, i8 }>", (2, 1)),
    ] {
        let (types, ty) = parse_under(layout, text);
        assert_eq!((types.size(ty), types.align(ty)), expected, "{text} under {layout}");
    }
}

#[test]
fn a_malformed_data_layout_is_refused() {
    for layout in
        ["z", "e-", "i64:24", "i8:16", "p:0:8", "p1:64:64:32", "p:32:32:32:64", "ni:0", "m:q", "S0", "P1", "é"]
    {
        assert!(read("test.ll", &format!("target datalayout = \"{layout}\"")).is_err(), "{layout}");
    }
}

#[test]
fn offsets_wrap_in_the_index_width_and_do_not_depend_on_vscale() {
    for (layout, operands, expected) in [
        ("e-p:32:32", "i8, ptr %p, i64 4294967300", Some(4)),
        ("e-p:64:64:64:32", "i32, ptr %p, i64 1073741823", Some(-4)),
        ("e-p:128:128", "i8, ptr %p, i64 1", None),
        ("", "<4 x i24>, ptr %p, i64 0, i64 1", Some(3)),
        ("", "<vscale x 4 x i32>, ptr %p, i64 0, i64 3", Some(12)),
        ("", "<vscale x 4 x i32>, ptr %p, i64 1", None),
        ("", "[2 x <vscale x 4 x i32>], ptr %p, i64 0, i64 1", None),
    ] {
        let text = format!(
            "target datalayout = \"{layout}\" define ptr @f(ptr %p) {{ %q = getelementptr {operands} ret ptr %q }}"
        );
        let module = read("test.ll", &text).unwrap();
        let function = &module.functions[0];
        let offset = module.context.types.offset_of(function, function.instructions().next().unwrap());
        assert_eq!(offset.map(|offset| offset.constant), expected, "{operands} under {layout}");
    }
}

#[test]
fn constant_addresses_follow_the_layout() {
    for (layout, constant, expected) in [
        ("e-p:32:32", "getelementptr ({ ptr, i32 }, ptr @g, i32 0, i32 1)", "(i8, ptr @g, i64 4)"),
        ("e-p:32:32", "getelementptr (i8, ptr inttoptr (i64 -1 to ptr), i32 1)", "ptr null"),
        ("e-p:64:64:64:8", "getelementptr (i8, ptr inttoptr (i64 511 to ptr), i32 1)", "i64 256 to"),
        (
            "e-ni:2",
            "addrspace(2) getelementptr (i16, ptr addrspace(2) null, i64 4)",
            "(i16, ptr addrspace(2) null, i64 4)",
        ),
        ("e-ni:3", "addrspace(2) getelementptr (i16, ptr addrspace(2) null, i64 4)", "inttoptr (i64 8"),
        ("", "getelementptr (<vscale x 1 x i8>, ptr null, i32 1)", "(<vscale x 1 x i8>, ptr null, i32 1)"),
    ] {
        let text = format!("target datalayout = \"{layout}\" @g = global ptr {constant}");
        let printed = print(&read("test.ll", &text).unwrap());
        assert!(printed.contains(expected), "{printed}");
    }
}
