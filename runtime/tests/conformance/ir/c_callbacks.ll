; Callbacks allocate, collect and nest, while the frames between C's hold references. Then come `atexit` and two signals: one
; that is raised, and one that arrives while compiled code runs.
; interpret: never
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_gc()
declare void @sidle_print_i64(i64)
declare void @qsort(ptr, i64, i64, ptr)
declare i32 @atexit(ptr)
declare void @exit(i32)
declare ptr @signal(i32, ptr)
declare i32 @raise(i32)
declare i32 @ualarm(i32, i32)

@numbers = global [3 x i64] [i64 30, i64 10, i64 20]
@last_signal = global i32 0

define ptr addrspace(1) @box(ptr %number) {
  %value = load i64, ptr %number
  %box = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store i64 %value, ptr addrspace(1) %box
  ret ptr addrspace(1) %box
}

define i32 @inner(ptr %left, ptr %right) {
  call void @sidle_gc()
  ret i32 0
}

define i32 @compare(ptr %left, ptr %right) {
  %pair = alloca [2 x i64]
  %first = call ptr addrspace(1) @box(ptr %left)
  %second = call ptr addrspace(1) @box(ptr %right)
  call void @qsort(ptr %pair, i64 2, i64 8, ptr @inner)
  %a = load i64, ptr addrspace(1) %first
  %b = load i64, ptr addrspace(1) %second
  %difference = sub i64 %a, %b
  %order = trunc i64 %difference to i32
  ret i32 %order
}

define void @note(i32 %number) {
  store atomic i32 %number, ptr @last_signal seq_cst, align 4
  ret void
}

define void @show_signal() {
  %number = atomicrmw xchg ptr @last_signal, i32 0 seq_cst
  %wide = zext i32 %number to i64
  call void @sidle_print_i64(i64 %wide)
  ret void
}

define void @show_least() {
  call void @sidle_gc()
  %least = load i64, ptr @numbers
  call void @sidle_print_i64(i64 %least)
  ret void
}

define void @exit_again() {
  call void @sidle_print_i64(i64 -1)
  call void @exit(i32 0)
  unreachable
}

define i32 @leave(ptr %left, ptr %right) {
  call void @exit(i32 3)
  unreachable
}

define i32 @main() {
entry:
  %kept = call ptr addrspace(1) @box(ptr @numbers)
  call void @qsort(ptr @numbers, i64 3, i64 8, ptr @compare)
  %thirty = load i64, ptr addrspace(1) %kept
  call void @sidle_print_i64(i64 %thirty)
  call ptr @signal(i32 10, ptr @note)
  call i32 @raise(i32 10)
  call void @show_signal()
  call ptr @signal(i32 14, ptr @note)
  call i32 @ualarm(i32 5000, i32 0)
  br label %wait
wait:
  %number = load atomic i32, ptr @last_signal seq_cst, align 4
  %has_come = icmp ne i32 %number, 0
  br i1 %has_come, label %end, label %wait
end:
  call void @show_signal()
  call i32 @atexit(ptr @show_least)
  call i32 @atexit(ptr @exit_again)
  call void @qsort(ptr @numbers, i64 3, i64 8, ptr @leave)
  ret i32 1
}

;> 30
;> 10
;> 14
;> -1
;> 10
