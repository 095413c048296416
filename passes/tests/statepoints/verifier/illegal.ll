; Each marked line uses a stale pointer.
declare void @sidle_gc()
declare void @use(ptr addrspace(1)) "gc-leaf-function"
declare token @llvm.experimental.gc.statepoint.p0(i64, i32, ptr, i32, i32, ...)
declare ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token, i32, i32)

define i64 @loads_through_an_old_offset(ptr addrspace(1) %a) gc "statepoint-example" {
entry:
  %token = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @sidle_gc, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %a) ]
  %moved = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %token, i32 0, i32 0)
  %field = getelementptr i8, ptr addrspace(1) %a, i64 8
  %value = load i64, ptr addrspace(1) %field ; stale: field after token
  ret i64 %value
}

define void @compares_old_with_new(ptr addrspace(1) %a, ptr addrspace(1) %b) gc "statepoint-example" {
entry:
  %token = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @sidle_gc, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %b) ]
  %moved = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %token, i32 0, i32 0)
  %with_new = icmp eq ptr addrspace(1) %a, %moved ; stale: a after token
  %with_constant = icmp eq ptr addrspace(1) inttoptr (i64 16 to ptr addrspace(1)), %b ; stale: b after token
  ret void
}

define i1 @compares_a_mixed_phi(i1 %c, ptr addrspace(1) %a, ptr addrspace(1) %b) gc "statepoint-example" {
entry:
  br i1 %c, label %collect, label %join
collect:
  %token = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @sidle_gc, i32 0, i32 0, i32 0, i32 0)
  br label %join
join:
  %mixed = phi ptr addrspace(1) [ %a, %entry ], [ %b, %collect ]
  %loaded = load ptr addrspace(1), ptr null
  %same = icmp eq ptr addrspace(1) %mixed, %loaded ; stale: mixed after token
  ret i1 %same
}

define void @stale_by_the_back_edge(ptr addrspace(1) %a) gc "statepoint-example" {
entry:
  br label %loop
loop:
  call void @use(ptr addrspace(1) %a) ; stale: a after token
  br label %latch
latch:
  %token = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @sidle_gc, i32 0, i32 0, i32 0, i32 0)
  br label %loop
}

define void @lists_an_old_copy_as_live(ptr addrspace(1) %a) gc "statepoint-example" {
entry:
  %first = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @sidle_gc, i32 0, i32 0, i32 0, i32 0)
  %second = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @sidle_gc, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %a) ] ; stale: a after first
  ret void
}

define { i64, ptr addrspace(1) } @hides_one_in_a_struct({ i64, ptr addrspace(1) } %pair) gc "statepoint-example" {
entry:
  %token = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @sidle_gc, i32 0, i32 0, i32 0, i32 0)
  ret { i64, ptr addrspace(1) } %pair ; stale: pair after token
}
