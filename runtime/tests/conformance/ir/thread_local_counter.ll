; Each thread has its own copy of a `thread_local` global, which starts from the initialiser.
; interpret: never
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_spawn(ptr addrspace(1))
declare i64 @sidle_new_key()
declare void @sidle_lock(i64)
declare void @sidle_unlock(i64)
declare void @sidle_wait(i64, i64)
declare void @sidle_wake(i64, i64)
declare void @sidle_print_i64(i64)

@counter = thread_local global i64 5
@lock = global i64 0
@queue = global i64 0
@done = global i1 false

define void @worker(ptr addrspace(1) %closure) gc "statepoint-example" {
  %first = load i64, ptr @counter
  call void @sidle_print_i64(i64 %first)
  store i64 900, ptr @counter
  %lock = load i64, ptr @lock
  %queue = load i64, ptr @queue
  call void @sidle_lock(i64 %lock)
  store i1 true, ptr @done
  call void @sidle_wake(i64 %queue, i64 -1)
  call void @sidle_unlock(i64 %lock)
  ret void
}

define i32 @main() gc "statepoint-example" {
entry:
  %lock = call i64 @sidle_new_key()
  %queue = call i64 @sidle_new_key()
  store i64 %lock, ptr @lock
  store i64 %queue, ptr @queue
  store i64 70, ptr @counter
  %closure = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store ptr @worker, ptr addrspace(1) %closure
  call void @sidle_spawn(ptr addrspace(1) %closure)
  call void @sidle_lock(i64 %lock)
  br label %join
join:
  %done = load i1, ptr @done
  br i1 %done, label %exit, label %wait
wait:
  call void @sidle_wait(i64 %lock, i64 %queue)
  br label %join
exit:
  call void @sidle_unlock(i64 %lock)
  %mine = load i64, ptr @counter
  call void @sidle_print_i64(i64 %mine)
  ret i32 0
}

;> 5
;> 70
