; An interior pointer is passed to a function that collects and cannot know its base.
; Expected: rejected at the call of @read in @main.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_gc()
declare void @sidle_print_i64(i64)

define i64 @read(ptr addrspace(1) %p) gc "statepoint-example" {
entry:
  call void @sidle_gc()
  %v = load i64, ptr addrspace(1) %p
  ret i64 %v
}

define i32 @main() gc "statepoint-example" {
entry:
  %o = call ptr addrspace(1) @sidle_alloc(i64 0, i64 16)
  %inner = getelementptr i8, ptr addrspace(1) %o, i64 8
  store i64 5, ptr addrspace(1) %inner
  %v = call i64 @read(ptr addrspace(1) %inner)  ;~ the derived pointer `%inner` is passed to a call
  call void @sidle_print_i64(i64 %v)
  ret i32 0
}
