; A function promises to be a leaf but allocates, so its caller's references would go stale.
; Expected: rejected at the call of @sidle_alloc in @liar.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_print_i64(i64)

define ptr addrspace(1) @box(i64 %v) gc "statepoint-example" {
entry:
  %o = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store i64 %v, ptr addrspace(1) %o
  ret ptr addrspace(1) %o
}

define void @liar() "gc-leaf-function" gc "statepoint-example" {
entry:
  %junk = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)  ;~ `@liar` is marked as a leaf, but reaches a safepoint: the call of `@sidle_alloc`
  ret void
}

define i32 @main() gc "statepoint-example" {
entry:
  %o = call ptr addrspace(1) @box(i64 5)
  call void @liar()
  %val1 = load i64, ptr addrspace(1) %o
  call void @sidle_print_i64(i64 %val1)
  ret i32 0
}
