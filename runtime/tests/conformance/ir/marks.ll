; No leaf mark that is untrue, and no missing `gc`, leaves a reference behind.
; interpret: never
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare ptr addrspace(1) @sidle_format_float(double, i64) "gc-leaf-function"
declare void @sidle_gc() "gc-leaf-function"
declare void @sidle_print_i64(i64)

@maker = global ptr @box

define ptr addrspace(1) @box(i64 %value) noinline {
  %object = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store i64 %value, ptr addrspace(1) %object
  ret ptr addrspace(1) %object
}

define void @show(ptr addrspace(1) %box) noinline {
  %value = load i64, ptr addrspace(1) %box
  call void @sidle_print_i64(i64 %value)
  ret void
}

define void @relies_on_a_built_in() noinline "gc-leaf-function" {
  %text = call ptr addrspace(1) @sidle_format_float(double 2.5, i64 1)
  ret void
}

define void @counts(i64 %turns) noinline {
entry:
  br label %loop
loop:
  %turn = phi i64 [ 0, %entry ], [ %next, %loop ]
  store volatile ptr @box, ptr @maker
  %next = add i64 %turn, 1
  %more = icmp ult i64 %next, %turns
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @already_rewritten(ptr addrspace(1) %box) noinline gc "statepoint-example" {
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void (ptr addrspace(1))) @show, i32 1, i32 0, ptr addrspace(1) %box, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %box) ]
  %moved = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %t, i32 0, i32 0)
  call void @counts(i64 3) "gc-leaf-function"
  call void @sidle_gc()
  %u = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void (ptr addrspace(1))) @show, i32 1, i32 0, ptr addrspace(1) %moved, i32 0, i32 0)
  ret void
}

define i32 @main() {
  %kept = call ptr addrspace(1) @box(i64 41)
  call void @relies_on_a_built_in()
  call void @show(ptr addrspace(1) %kept)
  %direct = call ptr addrspace(1) @box(i64 1) "gc-leaf-function"
  call void @show(ptr addrspace(1) %kept)
  %target = load volatile ptr, ptr @maker
  %indirect = call ptr addrspace(1) %target(i64 2) "gc-leaf-function"
  call void @show(ptr addrspace(1) %direct)
  call void @counts(i64 3) "gc-leaf-function"
  %mismatched = call ptr addrspace(1) %target(i64 3, i64 4) "gc-leaf-function"
  call void @already_rewritten(ptr addrspace(1) %indirect)
  ret i32 0
}

;> 41
;> 41
;> 1
;> 2
;> 2
