; trap: out of memory
; An object of -1 bytes is too large; its size must not wrap round to nothing.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_print_i64(i64)

@kept = global ptr addrspace(1) null
@size = global i64 -1

define i32 @main() gc "statepoint-example" {
  call void @sidle_print_i64(i64 1)
  %bytes = load volatile i64, ptr @size
  %object = call ptr addrspace(1) @sidle_alloc(i64 0, i64 %bytes)
  store volatile ptr addrspace(1) %object, ptr @kept
  call void @sidle_print_i64(i64 2)
  ret i32 0
}

;> 1
