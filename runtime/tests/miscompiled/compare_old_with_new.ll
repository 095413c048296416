; Planted bug: a pointer from before the collection is compared with one loaded after it; no stale memory is read.
; LLVM 22's safepoint verifier catches it.
declare ptr addrspace(1) @sidle_alloc(i64, i64)

declare void @sidle_gc()

declare void @sidle_print_i64(i64)

define i32 @main() gc "statepoint-example" {
entry:
  %statepoint_token = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 2882400000, i32 0, ptr elementtype(ptr addrspace(1) (i64, i64)) @sidle_alloc, i32 2, i32 0, i64 0, i64 8, i32 0, i32 0)
  %o1 = call ptr addrspace(1) @llvm.experimental.gc.result.p1(token %statepoint_token)
  %statepoint_token2 = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 2882400000, i32 0, ptr elementtype(ptr addrspace(1) (i64, i64)) @sidle_alloc, i32 2, i32 0, i64 1, i64 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %o1) ]
  %holder3 = call ptr addrspace(1) @llvm.experimental.gc.result.p1(token %statepoint_token2)
  %o.relocated = call coldcc ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %statepoint_token2, i32 0, i32 0)
  store ptr addrspace(1) %o.relocated, ptr addrspace(1) %holder3, align 8
  %statepoint_token4 = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 2882400000, i32 0, ptr elementtype(void ()) @sidle_gc, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %o.relocated, ptr addrspace(1) %holder3) ]
  %o.relocated5 = call coldcc ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %statepoint_token4, i32 0, i32 0)
  %holder.relocated = call coldcc ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %statepoint_token4, i32 1, i32 1)
  %again = load ptr addrspace(1), ptr addrspace(1) %holder.relocated, align 8
  %same = icmp eq ptr addrspace(1) %o.relocated, %again
  %same.int = zext i1 %same to i64
  %statepoint_token6 = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 2882400000, i32 0, ptr elementtype(void (i64)) @sidle_print_i64, i32 1, i32 0, i64 %same.int, i32 0, i32 0)
  ret i32 0
}

declare void @__tmp_use(...)

declare token @llvm.experimental.gc.statepoint.p0(i64 immarg, i32 immarg, ptr, i32 immarg, i32 immarg, ...)

declare ptr addrspace(1) @llvm.experimental.gc.result.p1(token) #0

declare ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token, i32 immarg, i32 immarg) #0

attributes #0 = { nocallback nofree nosync nounwind willreturn memory(none) }
