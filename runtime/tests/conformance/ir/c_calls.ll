; Each way to reach C: directly, with another type, through an address, by an invoke and by a tail call. All output is in
; order, and `errno` outlasts a collection.
; interpret: never
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_gc()
declare void @sidle_print_i64(i64)
declare i32 @sidle_personality(...)
declare i32 @printf(ptr, ...)
declare i32 @vprintf(ptr, ptr)
declare i32 @fputs(ptr, ptr)
declare i64 @write(i32, ptr, i64)
declare i32 @close(i32)
declare ptr @__errno_location()
declare i64 @labs(...)
declare double @sqrt(double)
declare double @cbrt(double)
declare { i64, i64 } @ldiv(i64, i64)
declare { double, double } @__muldc3(double, double, double, double)
declare extern_weak void @nowhere()
declare extern_weak i32 @getpid()
declare void @llvm.va_start.p0(ptr)

@stdout = external global ptr
@stream = thread_local global ptr @stdout
@root = global ptr @cbrt
@many = constant [37 x i8] c"%d %d %d %d %d %d %ld %.1f %.0f %ld\0A\00"
@flags = constant [10 x i8] c"%d %d %d\0A\00"
@put = constant [7 x i8] c"fputs\0A\00"
@written = constant [6 x i8] c"write\0A"

define void @say(ptr %format, ...) {
  %list = alloca { i32, i32, ptr, ptr }
  call void @llvm.va_start.p0(ptr %list)
  %count = call i32 @vprintf(ptr %format, ptr %list)
  ret void
}

define double @through(double %number) noinline {
  %root = load volatile ptr, ptr @root
  %result = musttail call double %root(double %number)
  ret double %result
}

define i32 @shut(i32 %descriptor) noinline {
  %status = musttail call i32 @close(i32 %descriptor)
  ret i32 %status
}

define i32 @main() personality ptr @sidle_personality {
entry:
  %box = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store i64 7, ptr addrspace(1) %box
  %magnitude = call i64 (i64, ...) @labs(i64 -12)
  %two = call double @through(double 8.0)
  %both = call { i64, i64 } @ldiv(i64 47, i64 10)
  %rest = extractvalue { i64, i64 } %both, 1
  %product = call { double, double } @__muldc3(double 1.0, double 2.0, double 3.0, double 4.0)
  %imaginary = extractvalue { double, double } %product, 1
  %count = invoke i32 (ptr, ...) @printf(ptr @many, i32 1, i32 2, i32 3, i32 4, i32 5, i32 -6, i64 %magnitude, double %two,
      double %imaginary, i64 %rest) to label %printed unwind label %handler
printed:
  %seven = load i64, ptr addrspace(1) %box
  call void @sidle_print_i64(i64 %seven)
  %place = load ptr, ptr @stream
  %stream = load ptr, ptr %place
  %put = call i32 @fputs(ptr @put, ptr %stream)
  %wrote = call i64 @write(i32 1, ptr @written, i64 6)
  call void (ptr, ...) @say(ptr @many, i32 6, i32 5, i32 4, i32 3, i32 2, i32 1, i64 %wrote, double 0.5, double 9.0, i64 -1)

  %status = call i32 @shut(i32 -1)
  call void @sidle_gc()
  call void @sidle_print_i64(i64 0)
  %errno = call ptr @__errno_location()
  %error = load i32, ptr %errno
  %is_missing = icmp eq ptr @nowhere, null
  %is_there = icmp ne ptr @getpid, null
  %weak = and i1 %is_missing, %is_there
  %root = load volatile ptr, ptr @root
  %same = icmp eq ptr %root, @cbrt
  call void (ptr, ...) @printf(ptr @flags, i32 %error, i1 zeroext %weak, i1 zeroext %same)
  call double @sqrt(double -1.0)
  %domain = load i32, ptr %errno
  %wide = sext i32 %domain to i64
  call void @sidle_print_i64(i64 %wide)
  ret i32 0
handler:
  %pad = landingpad token cleanup
  ret i32 1
}

;> 1 2 3 4 5 -6 12 2.0 10 7
;> 7
;> fputs
;> write
;> 6 5 4 3 2 1 6 0.5 9 -1
;> 0
;> 9 1 1
;> 33
