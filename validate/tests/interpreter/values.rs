//! What instructions compute.

use sidle_validate::interpreter::Stop;

use crate::harness::run;

#[test]
fn scalars() {
    let cases = [
        ("add i7 63, 1", "i7", -64),
        ("mul i33 4294967295, 2", "i33", -2),
        ("sdiv i8 -7, 2", "i8", -3),
        ("srem i8 -7, 2", "i8", -1),
        ("udiv i8 -7, 2", "i8", 124),
        ("ashr i16 -16, 2", "i16", -4),
        ("lshr i16 -16, 2", "i16", 16380),
        ("icmp slt i8 -1, 0", "i1", -1),
        ("icmp ult i8 -1, 0", "i1", 0),
        ("fcmp one double 0x7FF8000000000000, 1.0", "i1", 0),
        ("fcmp ule double 0x7FF8000000000000, 1.0", "i1", -1),
        ("fptoui double -0.5 to i8", "i8", 0),
        ("fptosi float -128.5 to i8", "i8", -128),
        ("bitcast <4 x i8> <i8 1, i8 2, i8 3, i8 4> to i32", "i32", 0x0403_0201),
        ("bitcast <3 x i1> <i1 1, i1 1, i1 0> to i3", "i3", 3),
        (
            "extractvalue { i8, [2 x { i8, i16 }] } { i8 1, [2 x { i8, i16 }] [{ i8, i16 } { i8 2, i16 3 }, { i8, i16 } { i8 4, i16 5 }] }, 1, 1, 0",
            "i8",
            4,
        ),
    ];
    for (instruction, ty, expected) in cases {
        run(&format!("%v = {instruction}\n %w = sext {ty} %v to i64\n ret i64 %w")).expect(expected);
    }
}

#[test]
fn an_integer_becomes_a_float_with_one_rounding() {
    // Just above the midpoint of two floats, by less than a double can hold.
    let above_midpoint = (1i64 << 60) + (1 << 36) + 1;
    run(&format!("%f = sitofp i64 {above_midpoint} to float\n %v = fptosi float %f to i64\n ret i64 %v"))
        .expect((1 << 60) + (1 << 37));
}

#[test]
fn phis_take_their_inputs_all_at_once() {
    run("entry: br label %loop
         loop:
           %a = phi i64 [ 1, %entry ], [ %b, %loop ]
           %b = phi i64 [ 2, %entry ], [ %a, %loop ]
           %i = phi i64 [ 0, %entry ], [ %next, %loop ]
           %next = add i64 %i, 1
           switch i64 %next, label %loop [ i64 9, label %loop  i64 4, label %end ]
         end:
           %tens = mul i64 %a, 10
           %v = add i64 %tens, %b
           ret i64 %v")
    .expect(21);
}

#[test]
fn unaligned_and_packed_accesses() {
    run("%m = alloca [2 x i64]
         store [2 x i64] zeroinitializer, ptr %m
         %odd = getelementptr i8, ptr %m, i64 7
         store i16 258, ptr %odd
         %high = getelementptr i8, ptr %m, i64 9
         store <8 x i1> <i1 1, i1 1, i1 0, i1 0, i1 0, i1 0, i1 0, i1 0>, ptr %high
         %v = load i64, ptr %odd
         ret i64 %v")
    .expect(0x03_01_02);
}

#[test]
fn a_pointer_survives_being_an_integer() {
    run("%m = alloca i64
         %n = ptrtoint ptr %m to i64
         %p = inttoptr i64 %n to ptr
         store i64 5, ptr %p
         %v = load i64, ptr %m
         ret i64 %v")
    .expect(5);
}

#[test]
fn atomics() {
    run("%m = alloca i64
         store i64 5, ptr %m
         %five = atomicrmw add ptr %m, i64 2 seq_cst
         %missed = cmpxchg ptr %m, i64 5, i64 100 seq_cst seq_cst
         %hit = cmpxchg ptr %m, i64 7, i64 30 seq_cst seq_cst
         %now = load i64, ptr %m
         %v = add i64 %now, %five
         ret i64 %v")
    .expect(35);
}

#[test]
fn what_cannot_run_stops_only_the_runs_that_reach_it() {
    let ran = |taken: bool| {
        run(&format!(
            "br i1 {taken}, label %wide, label %end\n wide: %w = add i128 1, 2\n br label %end\n end: ret i64 3"
        ))
    };
    ran(false).expect(3);
    assert!(matches!(ran(true).result, Err(Stop::Unsupported(_))));
}
