; A global is as aligned as it asks to be, beyond a page too.
declare void @sidle_print_i64(i64)

@small = global i8 1, align 256
@arena = global [64 x i8] zeroinitializer, align 1048576

define void @print_misalignment(ptr %pointer, i64 %alignment) noinline gc "statepoint-example" {
  %address = ptrtoint ptr %pointer to i64
  %excess = urem i64 %address, %alignment
  call void @sidle_print_i64(i64 %excess)
  ret void
}

define i32 @main() gc "statepoint-example" {
  call void @print_misalignment(ptr @small, i64 256)
  call void @print_misalignment(ptr @arena, i64 1048576)
  ret i32 0
}

;> 0
;> 0
