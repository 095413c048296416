; Planted bug: %field is relocated against an unrelated object, and its real base is not kept alive.
; LLVM 22's safepoint verifier does NOT catch it.
declare ptr addrspace(1) @sidle_alloc(i64, i64)

declare void @sidle_gc()

declare void @sidle_print_i64(i64)

define void @run(i1 %c) gc "statepoint-example" {
entry:
  %statepoint_token = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 2882400000, i32 0, ptr elementtype(ptr addrspace(1) (i64, i64)) @sidle_alloc, i32 2, i32 0, i64 0, i64 8, i32 0, i32 0)
  %other1 = call ptr addrspace(1) @llvm.experimental.gc.result.p1(token %statepoint_token)
  %statepoint_token2 = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 2882400000, i32 0, ptr elementtype(ptr addrspace(1) (i64, i64)) @sidle_alloc, i32 2, i32 0, i64 0, i64 256, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %other1) ]
  %obj3 = call ptr addrspace(1) @llvm.experimental.gc.result.p1(token %statepoint_token2)
  %other.relocated = call coldcc ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %statepoint_token2, i32 0, i32 0)
  %near = getelementptr i8, ptr addrspace(1) %obj3, i64 128
  %far = getelementptr i8, ptr addrspace(1) %obj3, i64 248
  %field = select i1 %c, ptr addrspace(1) %near, ptr addrspace(1) %far
  store i64 7, ptr addrspace(1) %other.relocated, align 4
  store i64 4242, ptr addrspace(1) %field, align 4
  %statepoint_token4 = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 2882400000, i32 0, ptr elementtype(void ()) @sidle_gc, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %other.relocated, ptr addrspace(1) %field) ]
  %other.relocated5 = call coldcc ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %statepoint_token4, i32 0, i32 0)
  %field.relocated = call coldcc ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %statepoint_token4, i32 0, i32 1)
  %v = load i64, ptr addrspace(1) %field.relocated, align 4
  %w = load i64, ptr addrspace(1) %other.relocated5, align 4
  %statepoint_token6 = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 2882400000, i32 0, ptr elementtype(void (i64)) @sidle_print_i64, i32 1, i32 0, i64 %v, i32 0, i32 0)
  %statepoint_token7 = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 2882400000, i32 0, ptr elementtype(void (i64)) @sidle_print_i64, i32 1, i32 0, i64 %w, i32 0, i32 0)
  ret void
}

define i32 @main() gc "statepoint-example" {
entry:
  %statepoint_token = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 2882400000, i32 0, ptr elementtype(void (i1)) @run, i32 1, i32 0, i1 true, i32 0, i32 0)
  ret i32 0
}

declare void @__tmp_use(...)

declare token @llvm.experimental.gc.statepoint.p0(i64 immarg, i32 immarg, ptr, i32 immarg, i32 immarg, ...)

declare ptr addrspace(1) @llvm.experimental.gc.result.p1(token) #0

declare ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token, i32 immarg, i32 immarg) #0

attributes #0 = { nocallback nofree nosync nounwind willreturn memory(none) }
