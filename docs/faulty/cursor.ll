; Already in statepoint form, as a front end with its own rewrite would emit it. One line is wrong on purpose.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_gc()

define i32 @main() gc "statepoint-example" {
  %allocation = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0,
      ptr elementtype(ptr addrspace(1) (i64, i64)) @sidle_alloc, i32 2, i32 0, i64 0, i64 32, i32 0, i32 0)
  %array = call ptr addrspace(1) @llvm.experimental.gc.result.p1(token %allocation)
  %cursor = getelementptr i64, ptr addrspace(1) %array, i64 2
  store i32 0, ptr addrspace(1) %cursor
  %collection = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0,
      ptr elementtype(void ()) @sidle_gc, i32 0, i32 0, i32 0, i32 0)
      [ "gc-live"(ptr addrspace(1) %array, ptr addrspace(1) %cursor) ]
  %moved = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %collection, i32 0, i32 1)
  %status = load i32, ptr addrspace(1) %cursor
  ret i32 %status
}
