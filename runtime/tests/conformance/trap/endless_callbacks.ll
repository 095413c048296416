; Recursion through C uses up the native stack.
; trap: stack overflow
; interpret: never
; stress: never
declare void @qsort(ptr, i64, i64, ptr)

@pair = global [2 x i64] zeroinitializer

define i32 @main() {
  call void @qsort(ptr @pair, i64 2, i64 8, ptr @main)
  ret i32 0
}
