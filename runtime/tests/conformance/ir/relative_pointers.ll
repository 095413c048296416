; A global may start with its distance from another, or from a function.
; interpret: never
declare void @sidle_print_i64(i64)

@number = global i64 42
@descriptor = constant { i32, i32, i64 } {
  i32 trunc (i64 sub (i64 ptrtoint (ptr @number to i64), i64 ptrtoint (ptr @descriptor to i64)) to i32),
  i32 add (i32 trunc (i64 sub (i64 ptrtoint (ptr dso_local_equivalent @method to i64), i64 ptrtoint (ptr @descriptor to i64)) to i32), i32 0),
  i64 sub (i64 ptrtoint (ptr @number to i64), i64 ptrtoint (ptr getelementptr (i8, ptr @descriptor, i64 8) to i64))
}

define dso_local void @method(ptr %address) {
  %word = load i64, ptr %address
  call void @sidle_print_i64(i64 %word)
  ret void
}

define i32 @main() {
  %number = call ptr @llvm.load.relative.i32(ptr @descriptor, i32 0)
  %method = call ptr @llvm.load.relative.i32(ptr @descriptor, i32 4)
  call void %method(ptr %number)
  %distance = load i64, ptr getelementptr (i8, ptr @descriptor, i64 8)
  %sum = add i64 %distance, ptrtoint (ptr getelementptr (i8, ptr @descriptor, i64 8) to i64)
  %again = inttoptr i64 %sum to ptr
  call void %method(ptr %again)
  ret i32 0
}

;> 42
;> 42
