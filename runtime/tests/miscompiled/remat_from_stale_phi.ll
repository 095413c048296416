; Planted bug: only a duplicate base phi is relocated, and the offset is recomputed from the original phi.
; LLVM 22's safepoint verifier catches it.
declare ptr addrspace(1) @sidle_alloc(i64, i64)

declare void @sidle_gc()

declare void @sidle_print_i64(i64)

define i64 @pick(i1 %c, ptr addrspace(1) %a, ptr addrspace(1) %b) gc "statepoint-example" {
entry:
  br i1 %c, label %left, label %right

left:
  br label %join

right:
  br label %join

join:
  %obj = phi ptr addrspace(1) [ %a, %left ], [ %b, %right ]
  %obj.base = phi ptr addrspace(1) [ %a, %left ], [ %b, %right ]
  %field = getelementptr i8, ptr addrspace(1) %obj, i64 8
  store i64 41, ptr addrspace(1) %field, align 4
  %statepoint_token = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 2882400000, i32 0, ptr elementtype(void ()) @sidle_gc, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %obj.base) ]
  %obj.base.relocated = call coldcc ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %statepoint_token, i32 0, i32 0)
  %field.remat = getelementptr i8, ptr addrspace(1) %obj, i64 8
  %v = load i64, ptr addrspace(1) %field.remat, align 4
  ret i64 %v
}

define i32 @main() gc "statepoint-example" {
entry:
  %statepoint_token = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 2882400000, i32 0, ptr elementtype(ptr addrspace(1) (i64, i64)) @sidle_alloc, i32 2, i32 0, i64 0, i64 16, i32 0, i32 0)
  %a1 = call ptr addrspace(1) @llvm.experimental.gc.result.p1(token %statepoint_token)
  %statepoint_token2 = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 2882400000, i32 0, ptr elementtype(ptr addrspace(1) (i64, i64)) @sidle_alloc, i32 2, i32 0, i64 0, i64 16, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %a1) ]
  %b3 = call ptr addrspace(1) @llvm.experimental.gc.result.p1(token %statepoint_token2)
  %a.relocated = call coldcc ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %statepoint_token2, i32 0, i32 0)
  %statepoint_token4 = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 2882400000, i32 0, ptr elementtype(i64 (i1, ptr addrspace(1), ptr addrspace(1))) @pick, i32 3, i32 0, i1 false, ptr addrspace(1) %a.relocated, ptr addrspace(1) %b3, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %a.relocated, ptr addrspace(1) %b3) ]
  %x5 = call i64 @llvm.experimental.gc.result.i64(token %statepoint_token4)
  %a.relocated6 = call coldcc ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %statepoint_token4, i32 0, i32 0)
  %b.relocated = call coldcc ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %statepoint_token4, i32 1, i32 1)
  %statepoint_token7 = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 2882400000, i32 0, ptr elementtype(void (i64)) @sidle_print_i64, i32 1, i32 0, i64 %x5, i32 0, i32 0)
  ret i32 0
}

declare void @__tmp_use(...)

declare token @llvm.experimental.gc.statepoint.p0(i64 immarg, i32 immarg, ptr, i32 immarg, i32 immarg, ...)

declare ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token, i32 immarg, i32 immarg) #0

declare ptr addrspace(1) @llvm.experimental.gc.result.p1(token) #0

declare i64 @llvm.experimental.gc.result.i64(token) #0

attributes #0 = { nocallback nofree nosync nounwind willreturn memory(none) }
