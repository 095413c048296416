; The C library does the same in the interpreter as in compiled code: formats, strings, memory, errno and callbacks.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_gc()
declare void @sidle_print_i64(i64)

declare i32 @printf(ptr, ...)
declare i32 @snprintf(ptr, i64, ptr, ...)
declare i32 @puts(ptr)
declare i32 @fputs(ptr, ptr)
declare ptr @calloc(i64, i64)
declare ptr @realloc(ptr, i64)
declare void @free(ptr)
declare ptr @strcat(ptr, ptr)
declare ptr @strchr(ptr, i32)
declare ptr @strtok(ptr, ptr)
declare i64 @strtol(ptr, ptr, i32)
declare double @frexp(double, ptr)
declare float @cbrtf(float)
declare ptr @__errno_location()
declare void @qsort(ptr, i64, i64, ptr)
declare ptr @bsearch(ptr, ptr, i64, i64, ptr)
declare i32 @strcmp(ptr, ptr)
@stdout = external global ptr

@mixed = constant [37 x i8] c"[%-4d|%*.*f|%.2s|%c|%hhd|%#lx|100%%]\00"
@pair = constant [9 x i8] c"%ld, %s\0A\00"
@reals = constant [10 x i8] c"%g %d %g\0A\00"
@word = constant [6 x i8] c"three\00"
@huge = constant [25 x i8] c"99999999999999999999 on!\00"
@bar = constant [2 x i8] c"|\00"
@names = global [3 x [4 x i8]] [[4 x i8] c"owl\00", [4 x i8] c"ant\00", [4 x i8] c"elk\00"]
@numbers = global [4 x i32] [i32 30, i32 10, i32 40, i32 20]
@key = constant i32 30

define i32 @ascending(ptr %a, ptr %b) gc "statepoint-example" {
  %box = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  %left = load i32, ptr %a
  store volatile i32 %left, ptr addrspace(1) %box
  call void @sidle_gc()
  %kept = load volatile i32, ptr addrspace(1) %box
  %right = load i32, ptr %b
  %order = sub i32 %kept, %right
  ret i32 %order
}

define i32 @main() gc "statepoint-example" {
  %out = alloca ptr
  %small = call ptr @calloc(i64 8, i64 1)
  %wanted = call i32 (ptr, i64, ptr, ...) @snprintf(ptr %small, i64 8, ptr @mixed, i32 7, i32 6, i32 2, double 2.5, ptr @word, i32 120, i32 255, i64 255)
  %length = sext i32 %wanted to i64
  call i32 (ptr, ...) @printf(ptr @pair, i64 %length, ptr %small)
  %text = call ptr @realloc(ptr %small, i64 64)
  call ptr @strcat(ptr %text, ptr @word)
  call i32 @puts(ptr %text)
  call i32 (ptr, i64, ptr, ...) @snprintf(ptr %text, i64 64, ptr @mixed, i32 7, i32 6, i32 2, double 2.5, ptr @word, i32 120, i32 255, i64 255)
  %second = call ptr @strchr(ptr %text, i32 124)
  call i32 @puts(ptr %second)
  call ptr @strtok(ptr %second, ptr @bar)
  %token = call ptr @strtok(ptr null, ptr @bar)
  %stream = load ptr, ptr @stdout
  call i32 @fputs(ptr %token, ptr %stream)
  call void @sidle_print_i64(i64 1)
  call void @free(ptr %text)

  %errno = call ptr @__errno_location()
  store i32 0, ptr %errno
  call i64 @strtol(ptr @huge, ptr %out, i32 10)
  call void @sidle_gc()
  %code = load i32, ptr %errno
  %wide = sext i32 %code to i64
  %rest = load ptr, ptr %out
  call i32 (ptr, ...) @printf(ptr @pair, i64 %wide, ptr %rest)

  %fraction = call double @frexp(double 24.0, ptr %out)
  %exponent = load i32, ptr %out
  %root = call float @cbrtf(float 27.0)
  %three = fpext float %root to double
  call i32 (ptr, ...) @printf(ptr @reals, double %fraction, i32 %exponent, double %three)

  %witness = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store volatile i64 42, ptr addrspace(1) %witness
  call void @qsort(ptr @numbers, i64 4, i64 4, ptr @ascending)
  %found = call ptr @bsearch(ptr @key, ptr @numbers, i64 4, i64 4, ptr @ascending)
  %after = getelementptr i32, ptr %found, i64 1
  %largest = load i32, ptr %after
  %shown = sext i32 %largest to i64
  call void @qsort(ptr @names, i64 3, i64 4, ptr @strcmp)
  call i32 (ptr, ...) @printf(ptr @pair, i64 %shown, ptr @names)
  %answer = load volatile i64, ptr addrspace(1) %witness
  call void @sidle_print_i64(i64 %answer)
  ret i32 0
}

;> 31, [7   | $
;> [7   | three
;> |  2.50|th|x|-1|0xff|100%]
;> th1
;> 34,  on!
;> 0.75 5 3
;> 40, ant
;> 42
