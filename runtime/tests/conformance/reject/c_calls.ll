; What C cannot be asked for.
declare i32 @in_no_library(...)
declare fastcc i32 @abs(i32)
declare { i64, i64, i64 } @ldiv(i64, i64)
declare i32 @toupper(<8 x i1>)

@optind = external thread_local global i32
@environ = external global ptr addrspace(1)

define i32 @main() {
  call i32 (i32, ...) @in_no_library(i32 1) ;~ @in_no_library
  call fastcc i32 @abs(i32 1) ;~ cannot be called with `fastcc`
  call { i64, i64, i64 } @ldiv(i64 1, i64 1) ;~ pass an `sret` pointer
  call i32 @toupper(<8 x i1> zeroinitializer) ;~ lanes of 8, 16, 32 or 64 bits
  %error = load i32, ptr @optind ;~ `thread_local` of C's
  store ptr addrspace(1) null, ptr @environ ;~ keep a handle in it
  ret i32 0
}
