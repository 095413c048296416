; An interior pointer is stored into a traced slot of another object.
; Expected: rejected at the store of %inner in @main.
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
  %holder = call ptr addrspace(1) @sidle_alloc(i64 1, i64 0)
  %o = call ptr addrspace(1) @box(i64 5)
  %inner = getelementptr i8, ptr addrspace(1) %o, i64 4
  store ptr addrspace(1) %inner, ptr addrspace(1) %holder  ;~ the derived pointer `%inner` is stored in memory
  call void @sidle_gc()
  %back = load ptr addrspace(1), ptr addrspace(1) %holder
  %start = getelementptr i8, ptr addrspace(1) %back, i64 -4
  %val1 = load i64, ptr addrspace(1) %start
  call void @sidle_print_i64(i64 %val1)
  ret i32 0
}
