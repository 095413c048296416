; Typed pointers, and a statepoint that lists its deopt and live values as arguments.
%node = type { %node addrspace(1)*, %visitor, { %node }* }
%visitor = type { void (%node)* }

declare i1 @check(i32)
declare token @llvm.experimental.gc.statepoint.p0f_i1i32f(i64, i32, i1 (i32)*, i32, i32, ...)
declare i8 addrspace(1)* @llvm.experimental.gc.relocate.p1i8(token, i32, i32)
declare i1 @llvm.experimental.gc.result.i1(token)

define i1 @f(%node addrspace(1)* %node) gc "statepoint-example" {
  %field = getelementptr %node, %node addrspace(1)* %node, i32 0, i32 1
  %token = call token (i64, i32, i1 (i32)*, i32, i32, ...) @llvm.experimental.gc.statepoint.p0f_i1i32f(i64 0, i32 0, i1 (i32)* @check, i32 1, i32 0, i32 9, i32 0, i32 1, i64 77, %node addrspace(1)* %node, %visitor addrspace(1)* %field)
  %ok = call i1 @llvm.experimental.gc.result.i1(token %token)
  %moved = call i8 addrspace(1)* @llvm.experimental.gc.relocate.p1i8(token %token, i32 9, i32 10)
  %cast = bitcast i8 addrspace(1)* %moved to i64 addrspace(1)*
  call void bitcast (i1 (i32)* @check to void ()*)()
  ret i1 %ok
}
