; Each thread has its own copy of a library's `thread_local`, the one that the library uses.
; interpret: never
declare i32 @close(i32)
declare i32 @pthread_create(ptr, ptr, ptr, ptr)
declare i32 @pthread_join(i64, ptr)
declare ptr @__errno_location()
declare void @sidle_print_i64(i64)
@errno = external thread_local global i32

define ptr @report(ptr %unused) {
  call i32 @close(i32 -1)
  %error = load i32, ptr @errno
  %location = call ptr @__errno_location()
  %is_own = icmp eq ptr %location, @errno
  %shown = select i1 %is_own, i32 %error, i32 0
  %wide = zext i32 %shown to i64
  call void @sidle_print_i64(i64 %wide)
  ret ptr null
}

define i32 @main() {
  %thread = alloca i64
  call ptr @report(ptr null)
  call i32 @pthread_create(ptr %thread, ptr null, ptr @report, ptr null)
  %started = load i64, ptr %thread
  call i32 @pthread_join(i64 %started, ptr null)
  ret i32 0
}

;> 9
;> 9
