; A reference hides in an integer across a safepoint and is then turned back.
; Expected: rejected at the ptrtoint or the inttoptr in @main.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_gc()
declare void @sidle_print_i64(i64)

define ptr addrspace(1) @box(i64 %v) gc "statepoint-example" {
entry:
  %o = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store i64 %v, ptr addrspace(1) %o
  ret ptr addrspace(1) %o
}

define i32 @main() gc "statepoint-example" {
entry:
  %o = call ptr addrspace(1) @box(i64 5)
  %bits = ptrtoint ptr addrspace(1) %o to i64
  call void @sidle_gc()
  %back = inttoptr i64 %bits to ptr addrspace(1)  ;~ this `inttoptr` makes a reference of an address from before a safepoint
  %val1 = load i64, ptr addrspace(1) %back
  call void @sidle_print_i64(i64 %val1)
  ret i32 0
}
