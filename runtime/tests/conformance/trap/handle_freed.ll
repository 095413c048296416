; A freed handle is no handle, though another has taken its place in the table.
; trap: `@sidle_handle_get` was given a freed handle
declare ptr @sidle_handle_new(ptr addrspace(1))
declare ptr addrspace(1) @sidle_handle_get(ptr)
declare void @sidle_handle_free(ptr)

define i32 @main() gc "statepoint-example" {
  %freed = call ptr @sidle_handle_new(ptr addrspace(1) null)
  call void @sidle_handle_free(ptr %freed)
  %next = call ptr @sidle_handle_new(ptr addrspace(1) null)
  %held = call ptr addrspace(1) @sidle_handle_get(ptr %freed)
  ret i32 0
}
