; C's mathematics, the float intrinsics that become plain instructions, and the other forms of the memory intrinsics.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_print_i64(i64)
declare double @pow(double, double)
declare float @sqrtf(float)

define void @print_float(double %value) {
  %whole = fptosi double %value to i64
  call void @sidle_print_i64(i64 %whole)
  ret void
}

define i32 @main() gc "statepoint-example" {
  %power = call double @pow(double 2.0, double 10.0)
  %negative = call double @llvm.copysign.f64(double %power, double -0.0)
  call void @print_float(double %negative)
  %root = call float @sqrtf(float 81.0)
  %wide = fpext float %root to double
  %cut = call double @llvm.trunc.f64(double -2.75)
  %sum = call double @llvm.fmuladd.f64(double %wide, double %cut, double 100.0)
  call void @print_float(double %sum)

  %from = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  %to = call ptr addrspace(1) @sidle_alloc(i64 0, i64 16)
  %second = getelementptr i64, ptr addrspace(1) %to, i64 1
  call void @llvm.memset.inline.p1.i64(ptr addrspace(1) %from, i8 1, i64 2, i1 false)
  call void @llvm.memcpy.element.unordered.atomic.p1.p1.i32(ptr addrspace(1) align 8 %second, ptr addrspace(1) align 8 %from, i32 8, i32 8) [ "deopt"(ptr addrspace(1) %second) ]
  call void @llvm.memcpy.inline.p1.p1.i64(ptr addrspace(1) %to, ptr addrspace(1) %second, i64 8, i1 false)
  %copied = load i64, ptr addrspace(1) %to
  call void @sidle_print_i64(i64 %copied)
  ret i32 0
}

;> -1024
;> 82
;> 257
