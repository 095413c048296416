; C's functions are leaves unless `nobuiltin` says that another is meant, and nothing runs after a guard that fails.
declare double @sqrt(double)
declare double @cos(double) nobuiltin
declare void @llvm.experimental.guard(i1, ...)

define void @calls(double %x) gc "statepoint-example" {
entry:
  %leaf = call double @sqrt(double %x)
  %own = call double @sqrt(double %x) nobuiltin
  %declared = call double @cos(double %x)
  call void (i1, ...) @llvm.experimental.guard(i1 false) [ "deopt"() ]
  %never = call double @cos(double %x)
  ret void
}
