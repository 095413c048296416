; A library name with other types, or that a function disowns, is the program's own. A declaration's ABI goes to the call.
declare i64 @strlen(ptr addrspace(1))
declare i64 @abs(i64)
declare float @sin(float)
declare float @sinf(float)
declare i64 @labs(i64)
declare double @cos(double)
declare void @narrow(i8 signext, i1 zeroext)

define void @f(ptr addrspace(1) %text) "no-builtin-cos" gc "statepoint-example" {
  %length = call i64 @strlen(ptr addrspace(1) %text)
  %size = call i64 @abs(i64 1)
  %sine = call float @sin(float 1.0)
  %single = call float @sinf(float 1.0)
  %long = call i64 @labs(i64 1)
  %cosine = call double @cos(double 1.0)
  call void @narrow(i8 -1, i1 zeroext true)
  ret void
}
