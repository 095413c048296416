; An array in the heap makes `qsort` a leaf, which must not call back.
; trap: C called back during a leaf call
; interpret: never
declare ptr addrspace(1) @sidle_alloc_words(i64)
declare void @qsort(ptr addrspace(1), i64, i64, ptr)

define i32 @compare(ptr %left, ptr %right) {
  ret i32 0
}

define i32 @main() {
  %numbers = call ptr addrspace(1) @sidle_alloc_words(i64 2)
  call void @qsort(ptr addrspace(1) %numbers, i64 2, i64 8, ptr @compare)
  ret i32 0
}
