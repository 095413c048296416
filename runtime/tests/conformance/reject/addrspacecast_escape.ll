; A reference is cast to an untracked pointer that crosses a safepoint, then cast back.
; Expected: rejected at the first addrspacecast in @main, with a diagnostic and no crash.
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
  %raw = addrspacecast ptr addrspace(1) %o to ptr  ;~ an `addrspacecast` of a reference hides it from the collector
  call void @sidle_gc()
  %back = addrspacecast ptr %raw to ptr addrspace(1)
  call void @sidle_gc()
  %val1 = load i64, ptr addrspace(1) %back
  call void @sidle_print_i64(i64 %val1)
  ret i32 0
}
