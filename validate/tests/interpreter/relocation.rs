//! Stale uses and wrong bases are caught, and the legal uses of stale references are not.

use sidle_validate::interpreter::{Heap, Options, Relocation};

use crate::harness::{function, run, run_with};

/// Gives two objects from before the statepoint `%first`, and their copies from after it.
fn after_statepoint(rest: &str) -> String {
    let body = format!(
        r#"%pair = call {{ ref, ref }} @pair()
           %a = extractvalue {{ ref, ref }} %pair, 0
           %b = extractvalue {{ ref, ref }} %pair, 1
           %inner = getelementptr i8, ref %a, i64 8
           %first = STATEPOINT ["gc-live"(ref %a, ref %b, ref %inner)]
           %a.new = RELOCATE(token %first, i32 0, i32 0)
           {rest}"#
    );
    function(&body)
        + "define { ref, ref } @pair() GC {
             %a = call ref @sidle_alloc(i64 1, i64 8)
             %b = call ref @sidle_alloc(i64 1, i64 8)
             %half = insertvalue { ref, ref } poison, ref %a, 0
             %both = insertvalue { ref, ref } %half, ref %b, 1
             ret { ref, ref } %both
           }
           define i64 @take(ref %x) { ret i64 0 }"
}

fn moving(rest: &str) -> crate::harness::Ran {
    run_with(Options::default(), &after_statepoint(rest))
}

#[test]
fn before_the_rewrite_references_follow_their_objects() {
    let ran = run("%a = call ref @sidle_alloc(i64 0, i64 8)
                   store i64 7, ref %a
                   call void @collect()
                   %v = load i64, ref %a
                   ret i64 %v");
    ran.expect(7);
    assert_eq!((ran.counters.safepoints, ran.counters.instructions), (2, 5));
}

#[test]
fn each_use_of_a_stale_reference_is_caught() {
    let uses = [
        "%v = load i64, ref %a",
        "store ref %a, ref %a.new",
        "%v = ptrtoint ref %a to i64",
        "%v = call i64 @take(ref %a)",
        "%v = call i64 @sidle_tag(ref %a)",
        "call void @llvm.memset.p1.i64(ref %a, i8 0, i64 0, i1 false)",
        r#"%v = STATEPOINT ["gc-live"(ref %a)]"#,
        r#"%v = STATEPOINT ["deopt"(ref %a)]"#,
    ];
    for used in uses {
        assert_eq!(
            moving(&format!("{used}\n ret i64 0")).expect_fault(Relocation::Stale)[..2],
            ["a", "first"],
            "{used}"
        );
    }
}

#[test]
fn a_fault_names_the_first_safepoint_that_was_missed() {
    let rest = "%second = STATEPOINT
                %third = STATEPOINT
                %field = getelementptr i8, ref %a.new, i64 8
                %v = load i64, ref %field
                ret i64 %v";
    assert_eq!(moving(rest).expect_fault(Relocation::Stale), ["field", "second", "v"]);
    run_with(Options { heap: Heap::Stays, ..Options::default() }, &after_statepoint(rest)).expect(0);
}

#[test]
fn a_relocate_behind_a_second_safepoint_is_stale() {
    let ran = moving(
        "%second = STATEPOINT\n %late = RELOCATE(token %first, i32 1, i32 1)\n %v = load i64, ref %late\n ret i64 %v",
    );
    assert_eq!(ran.expect_fault(Relocation::Stale), ["late", "second", "v"]);
}

#[test]
fn a_derived_pointer_needs_its_own_base() {
    let relocated =
        |base| moving(&format!("%p = RELOCATE(token %first, i32 {base}, i32 2)\n %v = load i64, ref %p\n ret i64 %v"));
    relocated(0).expect(0);
    assert_eq!(relocated(1).expect_fault(Relocation::WrongBase), ["inner", "first", "p"]);
    assert_eq!(relocated(2).expect_fault(Relocation::DerivedAsBase), ["inner", "first", "p"]);
}

#[test]
fn comparisons_of_stale_references() {
    let compared = |before: &str, operands: &str| {
        moving(&format!("{before}\n %c = icmp eq ref {operands}\n %v = zext i1 %c to i64\n ret i64 %v"))
    };
    compared("", "%a, %b").expect(0);
    compared("", "%a, null").expect(0);
    compared("%same = getelementptr i8, ref %inner, i64 -8", "%a, %same").expect(1);
    compared("%second = STATEPOINT", "%b, %a.new").expect(0);
    for (before, operands) in
        [("", "%a.new, %a"), ("", "%a, inttoptr (i64 1 to ref)"), ("%second = STATEPOINT", "%a, %a.new")]
    {
        assert_eq!(compared(before, operands).expect_fault(Relocation::StaleComparison), ["a", "first", "c"]);
    }
}

#[test]
fn deriving_from_and_merging_a_stale_reference_is_legal() {
    let rest = "%far = getelementptr i8, ref %a, i64 4096
                %chosen = select i1 false, ref %far, ref %a.new
                br label %join
              join:
                %unused = phi ref [ %far, %0 ]
                %v = load i64, ref %chosen
                ret i64 %v";
    moving(rest).expect(0);
}

#[test]
fn an_address_changes_when_the_heap_moves() {
    let body = "%a = call ref @sidle_alloc(i64 0, i64 8)
                %before = ptrtoint ref %a to i64
                call void @collect()
                %after = ptrtoint ref %a to i64
                %same = icmp eq i64 %before, %after
                %v = zext i1 %same to i64
                ret i64 %v";
    let ran = run(body);
    ran.expect(0);
    assert_eq!(ran.counters.unspecified_results, 2);
    run_with(Options { heap: Heap::Stays, ..Options::default() }, &function(body)).expect(1);
}

#[test]
fn an_address_in_a_traced_slot_is_a_reference() {
    for write in ["store i64 %word, ref %to", "%old = cmpxchg ref %to, i64 0, i64 %word seq_cst seq_cst"] {
        let ran = run(&format!(
            "%to = call ref @sidle_alloc(i64 1, i64 0)
             %box = call ref @sidle_alloc_tagged(i64 5, i64 0, i64 0)
             %word = ptrtoint ref %box to i64
             {write}
             call void @collect()
             %kept = load ref, ref %to
             %tag = call i64 @sidle_tag(ref %kept)
             ret i64 %tag"
        ));
        ran.expect(5);
    }
}

#[test]
fn a_narrow_write_ends_the_reference_in_a_root() {
    let ran = run("%union = alloca ref
         %box = call ref @sidle_alloc(i64 0, i64 0)
         store ref %box, ptr %union
         call void @sidle_vacate(ptr %union, i64 1)
         store i8 9, ptr %union
         %byte = load i8, ptr %union
         %wide = zext i8 %byte to i64
         ret i64 %wide");
    ran.expect(9);
    assert_eq!(ran.counters.safepoints, 1);
}
