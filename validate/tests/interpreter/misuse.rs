//! Undefined behaviour is told apart from relocation faults, and by its kind.

use sidle_validate::interpreter::{Misuse, Options};

use crate::harness::{function, run, run_with};

#[test]
fn each_kind_is_told() {
    let cases = [
        (
            "%p = getelementptr i8, ref %o, i64 12\n %v = load i64, ref %p",
            Misuse::OutOfBounds { offset: 12, bytes: 8, size: 16 },
        ),
        (
            "%p = getelementptr i8, ref %o, i64 -1\n store i8 0, ref %p",
            Misuse::OutOfBounds { offset: -1, bytes: 1, size: 16 },
        ),
        ("%v = load i64, ptr null", Misuse::NoObject),
        ("%p = call ptr @local()\n call void @collect()\n %v = load i64, ptr %p", Misuse::Dangling),
        ("store i64 1, ptr @fixed", Misuse::StoreToConstant),
        ("%i = shl i64 1, 64\n %p = getelementptr i8, ref %o, i64 %i\n %v = load i8, ref %p", Misuse::Poison),
        ("%v = load i64, ptr %slot\n %w = udiv i64 1, %v", Misuse::Unwritten),
        ("store ref %bytes, ref %o", Misuse::DerivedEscapes),
        ("%v = call ref @same(ref %bytes)", Misuse::DerivedEscapes),
        ("store ref %o, ref %bytes", Misuse::UntracedReference),
        ("store ref %o, ptr %slot", Misuse::UntracedReference),
        ("store i64 4294967304, ref %o", Misuse::TracedSlot),
        ("call void @llvm.memset.p1.i64(ref %o, i8 8, i64 16, i1 false)", Misuse::TracedSlot),
        ("%v = call i64 @sidle_length(ref %o)", Misuse::WrongShape),
        ("%v = sdiv i8 -128, -1", Misuse::Division),
        ("%v = call i64 @local()", Misuse::WrongCallee),
        ("unreachable\n dead:", Misuse::Unreachable),
    ];
    for (body, misuse) in cases {
        let f = function(&format!(
            "%slot = alloca i64
             %o = call ref @sidle_alloc(i64 1, i64 8)
             %bytes = getelementptr i8, ref %o, i64 8
             {body}
             ret i64 0"
        ));
        let others = "@fixed = constant i64 0
                      define ptr @local() { %p = alloca i64\n ret ptr %p }
                      define ref @same(ref %x) { ret ref %x }";
        run_with(Options::default(), &(f + others)).expect_fault(misuse);
    }
}

#[test]
fn poison_is_harmless_until_it_decides_something() {
    let poison = "%bad = fptosi double 1.0e30 to i32\n %flag = icmp eq i32 %bad, 0\n";
    run(&format!("{poison} %v = select i1 true, i32 4, i32 %bad\n %w = zext i32 %v to i64\n ret i64 %w")).expect(4);
    let branching = run(&format!("{poison} br i1 %flag, label %end, label %end\n end: ret i64 0"));
    assert_eq!(branching.expect_fault(Misuse::Poison)[0], "flag");
}

#[test]
fn unwritten_bytes_are_tracked_one_by_one_and_through_copies() {
    let read = |ty: &str| {
        run(&format!(
            "%from = alloca i64
             %to = alloca i64
             store i32 9, ptr %from
             call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 7, i1 false)
             %v = load {ty}, ptr %to
             %w = zext {ty} %v to i64
             ret i64 %w"
        ))
    };
    read("i32").expect(9);
    read("i40").expect_fault(Misuse::Unwritten);
}

#[test]
fn an_unzeroed_array_has_only_its_padding_written() {
    let byte = |offset: u32| {
        run(&format!(
            "%a = call ref @sidle_alloc_bytes_unzeroed(i64 3)
             %p = getelementptr i8, ref %a, i64 {offset}
             %v = load i8, ref %p
             %w = zext i8 %v to i64
             ret i64 %w"
        ))
    };
    byte(2).expect_fault(Misuse::Unwritten);
    byte(7).expect(0);
}
