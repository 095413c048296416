; An indirect call with a plain pointer into the heap is a leaf call of C, so it cannot enter the module.
; trap: leaf
declare ptr addrspace(1) @sidle_alloc_bytes(i64)
@function = global ptr @first

define i8 @first(ptr %text) {
  %byte = load i8, ptr %text
  ret i8 %byte
}

define i32 @main() {
  %text = call ptr addrspace(1) @sidle_alloc_bytes(i64 8)
  %plain = addrspacecast ptr addrspace(1) %text to ptr
  %function = load ptr, ptr @function
  call i8 %function(ptr %plain)
  ret i32 0
}
