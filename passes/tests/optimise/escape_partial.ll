; passes: scalar-replace,simplify,dce
; Both objects, one inside the other, are allocated only where they escape.

declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @keep(ptr addrspace(1))

define i64 @f(i64 %x, i1 %rare) gc "statepoint-example" {
entry:
  %inner = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store i64 %x, ptr addrspace(1) %inner
  %outer = call ptr addrspace(1) @sidle_alloc(i64 1, i64 0)
  store ptr addrspace(1) %inner, ptr addrspace(1) %outer
  br i1 %rare, label %escape, label %quick
escape:
  call void @keep(ptr addrspace(1) %outer)
  %changed = load i64, ptr addrspace(1) %inner
  ret i64 %changed
quick:
  %again = load ptr addrspace(1), ptr addrspace(1) %outer
  %same = load i64, ptr addrspace(1) %again
  ret i64 %same
}
