//! Minor collections skip the frames that have not run since they were last scanned.

use crate::sandbox::{run, run_ir, stats};

/// Allocates on the way down and on the way up, and each frame keeps an object and a view into it.
const DOWN_AND_UP: &str = "
struct Cell { value: int }
fn descend(depth: int) -> int {
    if depth == 0 { assert(arg_int(1, 0) == 0); return 0; }
    let own = Cell { value: depth };
    let view = &own.value;
    keep_alive([depth; 20]);
    let below = descend(depth - 1);
    keep_alive([below; 20]);
    keep_alive(own);
    below + *view
}
fn main() { for _ in 0..2 { println(\"{descend(arg_int(0, 0))}\"); } }";

#[test]
fn each_frame_is_scanned_a_few_times_however_many_collections_it_sees() {
    let stats = stats(DOWN_AND_UP, &["--nursery", "64K", "100000"]);
    assert!(stats["minor_collections"].as_u64() > Some(1000), "{stats}");
    assert!((100_000..800_000).contains(&stats["frames_scanned"].as_u64().unwrap()), "{stats}");
}

#[test]
fn marked_frames_return_and_keep_their_objects() {
    for level in ["-O0", "-O2"] {
        run(DOWN_AND_UP, &[level, "--gc-stress", "--gc-verify", "300"]).expect(0, "45150\n45150\n", &[]);
    }
}

#[test]
fn a_backtrace_goes_through_marked_frames() {
    run(DOWN_AND_UP, &["--gc-stress", "300", "1"]).expect(70, "", &["assert", "descend", "main"]);
}

#[test]
fn a_frame_whose_alloca_a_callee_writes_is_never_skipped() {
    let ir = r#"
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_print_i64(i64)
define void @count(ptr %slot, i64 %depth) noinline gc "statepoint-example" {
  %more = icmp sgt i64 %depth, 0
  br i1 %more, label %deeper, label %done
deeper:
  %less = sub i64 %depth, 1
  call void @count(ptr %slot, i64 %less)
  %new = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  %old = load volatile ptr addrspace(1), ptr %slot
  %value = load i64, ptr addrspace(1) %old
  %next = add i64 %value, 1
  store i64 %next, ptr addrspace(1) %new
  store volatile ptr addrspace(1) %new, ptr %slot
  br label %done
done:
  ret void
}
define i32 @main() gc "statepoint-example" {
  %slot = alloca ptr addrspace(1)
  %first = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store ptr addrspace(1) %first, ptr %slot
  call void @count(ptr %slot, i64 200)
  %last = load ptr addrspace(1), ptr %slot
  %value = load i64, ptr addrspace(1) %last
  call void @sidle_print_i64(i64 %value)
  ret i32 0
}"#;
    run_ir(ir, &["-O0", "--gc-stress", "--gc-verify"]).expect(0, "200\n", &[]);
}
