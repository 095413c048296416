; A function with both statepoints and bare calls is relocated anew, so the derived pointer keeps its base.
declare void @sidle_gc()
declare void @use(ptr addrspace(1)) "gc-leaf-function"
declare token @llvm.experimental.gc.statepoint.p0(i64, i32, ptr, i32, i32, ...)
declare ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token, i32, i32)

define void @f(ptr addrspace(1) %a, i64 %n) gc "statepoint-example" {
entry:
  %inside = getelementptr i8, ptr addrspace(1) %a, i64 %n
  %token = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @sidle_gc, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %a, ptr addrspace(1) %inside) ]
  %moved = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %token, i32 0, i32 1)
  call void @sidle_gc()
  call void @use(ptr addrspace(1) %moved)
  ret void
}
