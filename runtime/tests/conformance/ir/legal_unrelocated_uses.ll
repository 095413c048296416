; In statepoint form it is legal to derive from, merge and compare pointers that were not relocated.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_gc()
declare void @sidle_print_i64(i64)
declare token @llvm.experimental.gc.statepoint.p0(i64, i32, ptr, i32, i32, ...)
declare ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token, i32, i32)

@root = global ptr addrspace(1) null

define void @report(i1 %fact) gc "statepoint-example" {
  %number = zext i1 %fact to i64
  call void @sidle_print_i64(i64 %number)
  ret void
}

define { i1, i1, i1 } @compare(i1 %c, ptr addrspace(1) %a, ptr addrspace(1) %b) noinline gc "statepoint-example" {
entry:
  %token = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @sidle_gc, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %a) ]
  %moved = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %token, i32 0, i32 0)
  store ptr addrspace(1) %moved, ptr @root
  br i1 %c, label %offset, label %join
offset:
  %inside = getelementptr i8, ptr addrspace(1) %a, i64 8
  br label %join
join:
  %merged = phi ptr addrspace(1) [ %a, %entry ], [ %inside, %offset ]
  %same = icmp eq ptr addrspace(1) %merged, %b
  %above = icmp ugt ptr addrspace(1) %merged, %b
  %is_null = icmp eq ptr addrspace(1) %merged, null
  %one = insertvalue { i1, i1, i1 } poison, i1 %same, 0
  %two = insertvalue { i1, i1, i1 } %one, i1 %above, 1
  %three = insertvalue { i1, i1, i1 } %two, i1 %is_null, 2
  ret { i1, i1, i1 } %three
}

define void @run(i1 %c) gc "statepoint-example" {
  %object = call ptr addrspace(1) @sidle_alloc(i64 0, i64 16)
  %facts = call { i1, i1, i1 } @compare(i1 %c, ptr addrspace(1) %object, ptr addrspace(1) %object)
  %same = extractvalue { i1, i1, i1 } %facts, 0
  call void @report(i1 %same)
  %above = extractvalue { i1, i1, i1 } %facts, 1
  call void @report(i1 %above)
  %is_null = extractvalue { i1, i1, i1 } %facts, 2
  call void @report(i1 %is_null)
  ret void
}

define i32 @main() gc "statepoint-example" {
  call void @run(i1 false)
  call void @run(i1 true)
  ret i32 0
}

;> 1
;> 0
;> 0
;> 0
;> 1
;> 0
