; A thread faults in `printf`, which holds the stream's lock, while the main thread is blocked in C.
; trap: invalid memory access at 0x10 in a C function
; trap: at print_badly
; interpret: never
declare i32 @printf(ptr, ...)
declare i32 @pthread_create(ptr, ptr, ptr, ptr)
declare i32 @pause()

@format = constant [4 x i8] c"%s\0A\00"
@before = constant [7 x i8] c"before\00"

define void @print_badly(ptr %text) {
  call i32 (ptr, ...) @printf(ptr @format, ptr %text)
  ret void
}

define i32 @main() {
  %thread = alloca i64
  call i32 (ptr, ...) @printf(ptr @format, ptr @before)
  call i32 @pthread_create(ptr %thread, ptr null, ptr @print_badly, ptr inttoptr (i64 16 to ptr))
  call i32 @pause()
  ret i32 0
}

;> before
