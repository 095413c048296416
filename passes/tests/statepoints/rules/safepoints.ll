; No safepoint may be reached where nothing would relocate a reference.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_gc()
declare void @use(ptr addrspace(1)) "gc-leaf-function"
declare token @llvm.experimental.gc.statepoint.p0(i64, i32, ptr, i32, i32, ...)
declare ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token, i32, i32)

define void @leaf() "gc-leaf-function" gc "statepoint-example" {
entry:
  call void @use(ptr addrspace(1) null)
  call void @sidle_gc() ; refused: `@leaf` is marked or called as a leaf
  ret void
}

define void @called_as_leaf() gc "statepoint-example" {
entry:
  %new = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8) ; refused: the call of `@sidle_alloc`
  ret void
}

define void @caller() gc "statepoint-example" {
entry:
  call void @called_as_leaf() "gc-leaf-function"
  call void @sidle_gc() "gc-leaf-function" ; refused: `@sidle_gc` is marked as a leaf
  ret void
}

define void @no_strategy() {
entry:
  call void @sidle_gc()
  %new = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  call void @use(ptr addrspace(1) %new)
  call void @sidle_gc() ; refused: nothing relocates it
  call void @use(ptr addrspace(1) %new)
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
