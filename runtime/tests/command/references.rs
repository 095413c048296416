//! References that try to hide from the rewrite: in cycles that do not poll, and among many long-lived values.

use crate::sandbox::{STRESS_MODES, Sandbox, run_ir};

fn expect_under_stress(ir: &str, out: &str) {
    for (level, mode) in ["-O0", "-O2"].into_iter().flat_map(|level| STRESS_MODES.map(|mode| (level, mode))) {
        run_ir(ir, &[&[level], mode].concat()).expect(0, out, &[]);
    }
}

/// `main` prints whether `@spin(1000)` passed at least a hundred safepoints.
fn expect_polls(spin: &str) {
    let main = r#"declare i64 @sidle_gc_count() "gc-leaf-function"
        declare void @sidle_print_i64(i64)
        @cell = global i64 0
        define i32 @main() {
          call void @spin(i64 1000)
          %count = call i64 @sidle_gc_count()
          %enough = icmp uge i64 %count, 100
          %shown = zext i1 %enough to i64
          call void @sidle_print_i64(i64 %shown)
          ret i32 0
        }"#;
    expect_under_stress(&format!("{main}\n{spin}"), "1\n");
}

#[test]
fn cycles_poll_without_a_gc_mark_and_in_statepoint_form() {
    let statepoint = |callee: &str, argument: &str| {
        format!(
            "call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, \
             ptr elementtype(void (i64)) @{callee}, i32 1, i32 0, i64 {argument}, i32 0, i32 0)"
        )
    };
    let spin = |strategy: &str, first: &str, again: &str| {
        format!(
            "define void @rest(i64 %n) noinline {{ ret void }}
             define void @spin(i64 %n) noinline {strategy} {{
             entry: {first}
               br label %test
             test: %left = phi i64 [ %n, %entry ], [ %less, %again ]
               store volatile i64 %left, ptr @cell
               %less = sub i64 %left, 1
               %done = icmp eq i64 %less, 0
               br i1 %done, label %exit, label %again
             again: {again}
               br label %test
             exit: ret void
             }}"
        )
    };
    let recursion = |call: &str| format!("{call}\n ret void\n unreached:");
    let recursing =
        |strategy, call: &str| spin(strategy, "", &recursion(call)).replace("%less, %again", "%n, %unreached");
    let strategy = r#"gc "statepoint-example""#;
    expect_polls(&spin("", "", ""));
    expect_polls(&recursing("", "call void @spin(i64 %less)"));
    expect_polls(&spin(strategy, &statepoint("rest", "0"), ""));
    expect_polls(&recursing(strategy, &statepoint("spin", "%less")));
}

/// Each of the values is made by `make`, lives across the making of the others and an `invoke`, and is used by `read`.
fn long_lived_values(make: &str, read: &str) -> String {
    let each =
        |text: &str| (0..LONG_LIVED).map(|index| text.replace('#', &index.to_string()) + "\n").collect::<String>();
    let ir = format!(
        r#"declare REF @sidle_alloc(i64, i64)
        declare void @sidle_gc()
        declare void @sidle_print_i64(i64)
        declare i64 @sidle_arg_count()
        declare i32 @personality(...)
        define REF @box(i64 %n) noinline {{
          %box = call REF @sidle_alloc(i64 0, i64 16)
          %field = getelementptr i8, REF %box, i64 8
          store i64 %n, REF %field
          ret REF %box
        }}
        define i32 @main() gc "statepoint-example" personality ptr @personality {{
          %zero = call i64 @sidle_arg_count()
          %eight = add i64 %zero, 8
          {}
          invoke void @sidle_gc() to label %rest unwind label %pad
        pad: %caught = landingpad token cleanup
          ret i32 1
        rest:
          {}
          ret i32 0
        }}"#,
        each(make),
        each(&format!("{read}\n %n# = load i64, REF %field#\n call void @sidle_print_i64(i64 %n#)")),
    );
    ir.replace("REF", "ptr addrspace(1)")
}

const LONG_LIVED: usize = 500;

#[test]
fn long_lived_values_of_any_kind_need_few_relocates() {
    let boxed = "%box# = call REF @box(i64 #)\n";
    let field = "%field# = getelementptr i8, REF %box#, i64 %eight";
    let kinds = [
        ("%box# = invoke REF @box(i64 #) to label %made# unwind label %pad\nmade#:".to_owned(), field.to_owned()),
        (format!("{boxed}{field}"), String::new()),
        (
            format!("{boxed}%at# = getelementptr i8, REF %box#, i64 8\n%address# = ptrtoint REF %at# to i64"),
            "%base# = ptrtoint REF %box# to i64\n%bytes# = sub i64 %address#, %base#
             %field# = getelementptr i8, REF %box#, i64 %bytes#"
                .to_owned(),
        ),
        (
            format!("{boxed}%pair# = insertvalue {{ i8, REF }} zeroinitializer, REF %box#, 1"),
            "%part# = extractvalue { i8, REF } %pair#, 1\n%field# = getelementptr i8, REF %part#, i64 8".to_owned(),
        ),
        (
            format!("{boxed}%lanes# = insertelement <2 x REF> zeroinitializer, REF %box#, i32 1"),
            "%lane# = extractelement <2 x REF> %lanes#, i32 1\n%field# = getelementptr i8, REF %lane#, i64 8"
                .to_owned(),
        ),
    ];
    let numbers: String = (0..LONG_LIVED).map(|number| format!("{number}\n")).collect();
    for (make, read) in kinds {
        let ir = long_lived_values(&make, &read);
        let listing = Sandbox::with(&[("a.ll", &ir)]).sidle(&["emit", "-O0", "--stage", "statepoints", "a.ll"]).out;
        let relocates = listing.matches("gc.relocate").count();
        assert!((1..10 * LONG_LIVED).contains(&relocates), "{relocates} relocates for {make}");
        run_ir(&ir, &["-O0", "--gc", "semispace", "--gc-stress=7"]).expect(0, &numbers, &[]);
    }
}

#[test]
fn a_new_object_goes_between_locals_as_a_double() {
    let ir = "declare ptr addrspace(1) @sidle_alloc(i64, i64)
        declare void @sidle_gc()
        declare void @sidle_print_i64(i64)
        define i32 @main() {
          %from = alloca ptr addrspace(1)
          %to = alloca ptr addrspace(1)
          %box = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
          store i64 7, ptr addrspace(1) %box
          store ptr addrspace(1) %box, ptr %from
          %word = load double, ptr %from
          call void @sidle_gc()
          store double %word, ptr %to
          %copy = load ptr addrspace(1), ptr %to
          %value = load i64, ptr addrspace(1) %copy
          call void @sidle_print_i64(i64 %value)
          ret i32 0
        }";
    expect_under_stress(ir, "7\n");
}
