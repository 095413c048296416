; Deriving from, merging and comparing unrelocated pointers is legal, and so is what cannot run.
declare void @sidle_gc()
declare void @use(ptr addrspace(1)) "gc-leaf-function"
declare token @llvm.experimental.gc.statepoint.p0(i64, i32, ptr, i32, i32, ...)

@static = addrspace(1) global i64 0

define i1 @derives_and_compares(ptr addrspace(1) %a, ptr addrspace(1) %b, i64 %n) gc "statepoint-example" {
entry:
  %token = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @sidle_gc, i32 0, i32 0, i32 0, i32 0)
  %inside = getelementptr i8, ptr addrspace(1) %a, i64 %n
  %both_old = icmp ult ptr addrspace(1) %inside, %b
  %is_null = icmp eq ptr addrspace(1) %inside, null
  %result = and i1 %both_old, %is_null
  ret i1 %result
}

define i1 @walks_an_old_cursor(ptr addrspace(1) %a, ptr addrspace(1) %limit) gc "statepoint-example" {
entry:
  %token = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @sidle_gc, i32 0, i32 0, i32 0, i32 0)
  br label %loop
loop:
  %cursor = phi ptr addrspace(1) [ %a, %entry ], [ %next, %loop ]
  %next = getelementptr i8, ptr addrspace(1) %cursor, i64 8
  %done = icmp eq ptr addrspace(1) %next, %limit
  br i1 %done, label %exit, label %loop
exit:
  ret i1 %done
}

define i1 @tests_a_mixed_phi_for_null(i1 %c, ptr addrspace(1) %a) gc "statepoint-example" {
entry:
  br i1 %c, label %collect, label %join
collect:
  %token = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @sidle_gc, i32 0, i32 0, i32 0, i32 0)
  br label %join
join:
  %mixed = phi ptr addrspace(1) [ %a, %entry ], [ %a, %collect ]
  %is_null = icmp eq ptr addrspace(1) %mixed, null
  ret i1 %is_null
}

define i64 @static_objects_stay(i64 %n) gc "statepoint-example" {
entry:
  %inside = getelementptr i8, ptr addrspace(1) @static, i64 %n
  %token = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @sidle_gc, i32 0, i32 0, i32 0, i32 0)
  %value = load i64, ptr addrspace(1) %inside
  ret i64 %value
}

define ptr addrspace(1) @collects_only_in_dead_code(ptr addrspace(1) %a) gc "statepoint-example" {
entry:
  br i1 false, label %collect, label %join
collect:
  %token = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @sidle_gc, i32 0, i32 0, i32 0, i32 0)
  br label %join
join:
  ret ptr addrspace(1) %a
}

define void @defines_anew_in_each_turn(ptr %source) gc "statepoint-example" {
entry:
  br label %loop
loop:
  %fresh = load ptr addrspace(1), ptr %source
  call void @use(ptr addrspace(1) %fresh)
  %token = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @sidle_gc, i32 0, i32 0, i32 0, i32 0)
  br label %loop
}
