; C knows nothing of Sidle's frames, so nothing may jump out of them or back in.
declare i32 @_setjmp(ptr) returns_twice
declare void @longjmp(ptr, i32)
declare void @__cxa_throw(ptr, ptr, ptr)
declare i32 @swapcontext(ptr, ptr)
declare i32 @pthread_cancel(i64)

define i32 @main() {
  %state = alloca [200 x i8]
  call i32 @_setjmp(ptr %state)  ;~ use `invoke` in place of `setjmp`
  call void @longjmp(ptr %state, i32 1)  ;~ `@sidle_throw` in place of `longjmp`
  call void @__cxa_throw(ptr %state, ptr null, ptr null)  ;~ throw with `@sidle_throw`
  call i32 @swapcontext(ptr %state, ptr %state)  ;~ use threads
  call i32 @pthread_cancel(i64 0)  ;~ have the thread return
  ret i32 0
}
