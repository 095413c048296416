; passes: simplify
; -0.0 is the lesser zero, and a subnormal is not folded where the machine may flush it.

declare void @show(...)

define void @zeroes() {
  %a = call double @llvm.minnum.f64(double 0.0, double -0.0)
  %b = call double @llvm.minnum.f64(double -0.0, double 0.0)
  %c = call double @llvm.maxnum.f64(double 0.0, double -0.0)
  %d = call double @llvm.maxnum.f64(double -0.0, double 0.0)
  call void (...) @show(double %a, double %b, double %c, double %d)
  ret void
}

define void @flushing() "denormal-fp-math"="preserve-sign,preserve-sign" {
  %is_zero = fcmp oeq double 0x0000000000000001, 0.0
  %halved = fmul float 0x3810000000000000, 0.5
  %normal = fmul double 3.0, 0.5
  call void (...) @show(i1 %is_zero, float %halved, double %normal)
  ret void
}

define i1 @exact() "denormal-fp-math"="ieee,ieee" {
  %is_zero = fcmp oeq double 0x0000000000000001, 0.0
  ret i1 %is_zero
}
