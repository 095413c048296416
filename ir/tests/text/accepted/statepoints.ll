; Statepoints as LLVM's rewrite leaves them.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @takes(i8 zeroext)

define ptr addrspace(1) @f(ptr addrspace(1) %base, <2 x ptr addrspace(1)> %both, ptr %code) gc "coreclr" personality i32 0 {
entry:
  %derived = getelementptr i8, ptr addrspace(1) %base, i64 8
  %token = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 -1, i32 4, ptr elementtype(ptr addrspace(1) (i64, i64)) @sidle_alloc, i32 2, i32 0, i64 1, i64 8, i32 0, i32 0) [ "deopt"(i32 5), "gc-live"(ptr addrspace(1) %base, ptr addrspace(1) %derived, <2 x ptr addrspace(1)> %both) ]
  %new = call ptr addrspace(1) @llvm.experimental.gc.result.p1(token %token)
  %derived.moved = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %token, i32 0, i32 1)
  %both.moved = call <2 x ptr addrspace(1)> @llvm.experimental.gc.relocate.v2p1(token %token, i32 2, i32 2)
  %indirect = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype({ i64, double } ()) %code, i32 0, i32 1, i32 0, i32 0) [ "gc-transition"() ]
  %pair = call { i64, double } @llvm.experimental.gc.result.sl_i64f64s(token %indirect)
  %invoked = invoke fastcc token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void (i8)) @takes, i32 1, i32 0, i8 zeroext 1, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %new) ]
      to label %returned unwind label %threw
returned:
  %new.returned = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %invoked, i32 0, i32 0)
  ret ptr addrspace(1) %new.returned
threw:
  %pad = landingpad token cleanup
  %new.threw = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %pad, i32 0, i32 0)
  ret ptr addrspace(1) %new.threw
}
