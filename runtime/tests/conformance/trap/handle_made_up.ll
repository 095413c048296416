; A number next to a handle is none.
; trap: `@sidle_handle_free` was given a freed handle, or one that
declare ptr @sidle_handle_new(ptr addrspace(1))
declare ptr addrspace(1) @sidle_handle_get(ptr)
declare void @sidle_handle_free(ptr)

define i32 @main() gc "statepoint-example" {
  %handle = call ptr @sidle_handle_new(ptr addrspace(1) null)
  %beside = getelementptr i8, ptr %handle, i64 1
  call void @sidle_handle_free(ptr %beside)
  ret i32 0
}
