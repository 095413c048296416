//! Sizes and offsets, against what C and LLVM give on x86-64.

use sidle_ir::text::read;
use sidle_ir::{Scalar, Type, Types};

fn parse(ty: &str) -> (Types, Type) {
    let context = read("test.ll", &format!("@g = external global {ty}")).unwrap().context;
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
