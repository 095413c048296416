; `abort` runs the handler of `SIGABRT`, and traps once that returns.
; trap: called `abort`
; interpret: never
declare ptr @signal(i32, ptr)
declare void @abort()
declare void @sidle_print_i64(i64)

define void @handle(i32 %number) {
  %wide = zext i32 %number to i64
  call void @sidle_print_i64(i64 %wide)
  ret void
}

define void @main() {
  call ptr @signal(i32 6, ptr @handle)
  call void @abort()
  unreachable
}

;> 6
