; The layout of an object that has none is no layout.
; trap: malformed layout
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare ptr addrspace(1) @sidle_alloc_layout(ptr, i64)
declare ptr @sidle_layout(ptr addrspace(1))

define ptr addrspace(1) @box(i64 %number) noinline gc "statepoint-example" {
  %object = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store i64 %number, ptr addrspace(1) %object
  ret ptr addrspace(1) %object
}

define i32 @main() gc "statepoint-example" {
  %box = call ptr addrspace(1) @box(i64 1)
  %none = call ptr @sidle_layout(ptr addrspace(1) %box)
  %copy = call ptr addrspace(1) @sidle_alloc_layout(ptr %none, i64 0)
  ret i32 0
}
