; A stack slot is created in the collected address space, so it looks like a heap object.
; Expected: rejected at the alloca in @main, with a diagnostic and no crash.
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
  %fake = alloca i64, align 8, addrspace(1)  ;~ an `alloca` in address space 1 would look like a heap object
  store i64 5, ptr addrspace(1) %fake
  %o = call ptr addrspace(1) @box(i64 6)
  call void @sidle_gc()
  %val1 = load i64, ptr addrspace(1) %fake
  call void @sidle_print_i64(i64 %val1)
  %val2 = load i64, ptr addrspace(1) %o
  call void @sidle_print_i64(i64 %val2)
  ret i32 0
}
