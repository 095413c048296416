; A layout that becomes a constant only by inlining is judged when it is used, even if its object never is.
; trap: malformed layout
declare ptr addrspace(1) @sidle_alloc_layout(ptr, i64)
declare void @sidle_print_i64(i64)

@unsorted = constant [5 x i32] [i32 24, i32 0, i32 2, i32 16, i32 8]

define internal void @make(ptr %layout) gc "statepoint-example" {
  call ptr addrspace(1) @sidle_alloc_layout(ptr %layout, i64 0)
  ret void
}

define i32 @main() gc "statepoint-example" {
  call void @sidle_print_i64(i64 1)
  call void @make(ptr @unsorted)
  ret i32 0
}

;> 1
