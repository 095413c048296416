; No safepoint may be reached where nothing would relocate a reference.
declare void @sidle_gc()
declare void @use(ptr addrspace(1)) "gc-leaf-function"
declare token @llvm.experimental.gc.statepoint.p0(i64, i32, ptr, i32, i32, ...)
declare ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token, i32, i32)

define void @leaf() "gc-leaf-function" gc "statepoint-example" {
entry:
  call void @use(ptr addrspace(1) null)
  call void @sidle_gc() ; refused: `@leaf` is marked as a leaf
  ret void
}

define void @leaf_with_tail_call() "gc-leaf-function" gc "statepoint-example" {
entry:
  musttail call void @sidle_gc() ; refused: is marked as a leaf
  ret void
}

define ptr addrspace(1) @half_rewritten(ptr addrspace(1) %a) gc "statepoint-example" {
entry:
  %token = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @sidle_gc, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %a) ]
  %moved = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %token, i32 0, i32 0)
  call void @sidle_gc() ; refused: nothing relocates it
  ret ptr addrspace(1) %moved
}

define ptr addrspace(1) @relocates_too_late(ptr addrspace(1) %a) gc "statepoint-example" {
entry:
  %first = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @sidle_gc, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %a) ]
  %second = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @sidle_gc, i32 0, i32 0, i32 0, i32 0)
  %moved = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %first, i32 0, i32 0) ; refused: another safepoint lies between
  ret ptr addrspace(1) %moved
}
