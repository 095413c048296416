; An array that was not allocated pinned has no address, even if this collector would never move one so large.
; trap: was given no pinned array
declare ptr addrspace(1) @sidle_alloc_bytes(i64)
declare ptr @sidle_pinned_address(ptr addrspace(1))

define i32 @main() gc "statepoint-example" {
  %array = call ptr addrspace(1) @sidle_alloc_bytes(i64 1000000)
  %address = call ptr @sidle_pinned_address(ptr addrspace(1) %array)
  ret i32 0
}
