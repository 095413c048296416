; For `llvm.minnum` and `llvm.maxnum`, -0.0 is less than +0.0 in either order of the arguments.
declare void @sidle_print_i64(i64)

define void @print_sign(double %number) noinline gc "statepoint-example" {
  %bits = bitcast double %number to i64
  %sign = lshr i64 %bits, 63
  call void @sidle_print_i64(i64 %sign)
  ret void
}

define void @least_and_greatest(double %left, double %right) alwaysinline gc "statepoint-example" {
  %least = call double @llvm.minnum.f64(double %left, double %right)
  %greatest = call double @llvm.maxnum.f64(double %left, double %right)
  call void @print_sign(double %least)
  call void @print_sign(double %greatest)
  ret void
}

define i32 @main() gc "statepoint-example" {
  call void @least_and_greatest(double 0.0, double -0.0)
  call void @least_and_greatest(double -0.0, double 0.0)
  ret i32 0
}

;> 1
;> 0
;> 1
;> 0
