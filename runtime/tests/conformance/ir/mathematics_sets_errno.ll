; C's `log` and `sqrt` set `errno` even if their results are unused. LLVM's intrinsics need not.
declare ptr @__errno_location()
declare double @log(double)
declare float @sqrtf(float)
declare void @sidle_print_i64(i64)

define void @show_errno() {
  %address = call ptr @__errno_location()
  %errno = load i32, ptr %address
  store i32 0, ptr %address
  %wide = sext i32 %errno to i64
  call void @sidle_print_i64(i64 %wide)
  ret void
}

define i32 @main() {
  %pole = call double @log(double 0.0)
  call void @show_errno()
  %outside = call float @sqrtf(float -1.0)
  call void @show_errno()
  %root = call float @sqrtf(float 0.0)
  %status = fptosi float %root to i32
  ret i32 %status
}

;> 34
;> 33
