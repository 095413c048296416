; Threads that C makes have their own `thread_local` globals, collect, and wake the main thread, which is no deadlock. The
; program ends although a thread of each kind is still blocked in C.
; interpret: never
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_gc()
declare void @sidle_print_i64(i64)
declare void @sidle_spawn(ptr addrspace(1))
declare void @sidle_lock(i64)
declare void @sidle_unlock(i64)
declare void @sidle_wait(i64, i64)
declare void @sidle_wake(i64, i64)
declare i32 @pthread_create(ptr, ptr, ptr, ptr)
declare i32 @pthread_join(i64, ptr)
declare void @pthread_exit(i64)
declare i32 @pause()
declare i32 @usleep(i32)

@base = thread_local global i64 100
@kept = thread_local global ptr addrspace(1) null

define i64 @work(i64 %number) {
  %base = load i64, ptr @base
  %sum = add i64 %base, %number
  store i64 %sum, ptr @base
  %box = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store i64 %sum, ptr addrspace(1) %box
  store ptr addrspace(1) %box, ptr @kept
  call void @sidle_gc()
  %again = load volatile ptr addrspace(1), ptr @kept
  %result = load i64, ptr addrspace(1) %again
  ret i64 %result
}

define i64 @work_and_exit(i64 %number) {
  %result = call i64 @work(i64 %number)
  call void @pthread_exit(i64 %result)
  unreachable
}

define void @wake_and_block(ptr addrspace(1) %unused) {
  call void @sidle_lock(i64 1)
  call void @sidle_wake(i64 2, i64 1)
  call void @sidle_unlock(i64 1)
  call i32 @pause()
  call void @sidle_print_i64(i64 -1)
  ret void
}

define i64 @start(ptr %function, ptr %argument) {
  %thread = alloca i64
  call i32 @pthread_create(ptr %thread, ptr null, ptr %function, ptr %argument)
  %started = load i64, ptr %thread
  ret i64 %started
}

define void @show_result(i64 %thread) {
  %result = alloca i64
  call i32 @pthread_join(i64 %thread, ptr %result)
  %value = load i64, ptr %result
  call void @sidle_print_i64(i64 %value)
  ret void
}

define i32 @main() {
  %own = call i64 @work(i64 5)
  %first = call i64 @start(ptr @work, ptr inttoptr (i64 1 to ptr))
  %second = call i64 @start(ptr @work_and_exit, ptr inttoptr (i64 2 to ptr))
  call void @show_result(i64 %first)
  call void @show_result(i64 %second)
  call void @sidle_lock(i64 1)
  call i64 @start(ptr @wake_and_block, ptr null)
  call void @sidle_wait(i64 1, i64 2)
  %closure = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store ptr @wake_and_block, ptr addrspace(1) %closure
  call void @sidle_spawn(ptr addrspace(1) %closure)
  call void @sidle_wait(i64 1, i64 2)
  call i32 @usleep(i32 5000)
  %again = call i64 @work(i64 5)
  call void @sidle_print_i64(i64 %again)
  ret i32 0
}

;> 101
;> 102
;> 110
