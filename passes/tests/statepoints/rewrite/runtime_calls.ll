; Deopt state is relocated, two intrinsics become runtime calls, and a C library function is no safepoint.
declare i32 @llvm.experimental.deoptimize.i32(...)
declare void @llvm.memmove.element.unordered.atomic.p1.p1.i64(ptr addrspace(1), ptr addrspace(1), i64, i32)
declare double @cbrt(double)

define i32 @f(ptr addrspace(1) %from, ptr addrspace(1) %to, double %x) gc "statepoint-example" {
entry:
  %inside = getelementptr i8, ptr addrspace(1) %to, i64 16
  call void @llvm.memmove.element.unordered.atomic.p1.p1.i64(ptr addrspace(1) align 8 %inside, ptr addrspace(1) align 8 %from, i64 64, i32 8)
  %root = call double @cbrt(double %x)
  %result = call i32 (...) @llvm.experimental.deoptimize.i32(i32 3) [ "deopt"(ptr addrspace(1) %to, double %root) ]
  ret i32 %result
}
