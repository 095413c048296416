; A `seq_cst` fence keeps a load from overtaking an earlier store.
; Each thread counts up in its own word and notes what it then sees in the other's. The program counts the pairs of
; turns in which both missed the other's store. That needs two cores to show, and is never allowed.
; stress: never
; interpret: never
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_spawn(ptr addrspace(1))
declare i64 @sidle_new_key()
declare void @sidle_lock(i64)
declare void @sidle_unlock(i64)
declare void @sidle_wait(i64, i64)
declare void @sidle_wake(i64, i64)
declare void @sidle_print_i64(i64)

@left = global i32 0, align 64
@right = global i32 0, align 64
@left_pulse = global i32 0, align 64
@right_pulse = global i32 0, align 64
@seen_by_left = global [1000001 x i32] zeroinitializer
@seen_by_right = global [1000001 x i32] zeroinitializer
@lock = global i64 0
@queue = global i64 0
@done = global i1 false

; Waits, for a bounded time, until the other thread is plainly running too. A pulse of -1 says that it has gone ahead.
define void @meet(ptr %own, ptr %other) noinline "gc-leaf-function" {
entry:
  br label %loop
loop:
  %turn = phi i32 [ 1, %entry ], [ %next, %loop ]
  %before = phi i32 [ 0, %entry ], [ %pulse, %loop ]
  %beats = phi i32 [ 0, %entry ], [ %beats.next, %loop ]
  store atomic i32 %turn, ptr %own monotonic, align 4
  %pulse = load atomic i32, ptr %other monotonic, align 4
  %has_changed = icmp ne i32 %pulse, %before
  %beat = zext i1 %has_changed to i32
  %beats.next = add i32 %beats, %beat
  %next = add i32 %turn, 1
  %is_running = icmp ugt i32 %beats.next, 1000
  %is_ahead = icmp eq i32 %pulse, -1
  %is_late = icmp ugt i32 %next, 300000000
  %has_met = or i1 %is_running, %is_ahead
  %stop = or i1 %has_met, %is_late
  br i1 %stop, label %exit, label %loop
exit:
  store atomic i32 -1, ptr %own monotonic, align 4
  ret void
}

; A leaf has no polls, so collector stress does not slow it.
define void @race(ptr %own, ptr %other, ptr %seen) noinline "gc-leaf-function" {
entry:
  br label %loop
loop:
  %turn = phi i32 [ 1, %entry ], [ %next, %loop ]
  store atomic i32 %turn, ptr %own monotonic, align 4
  fence seq_cst
  %theirs = load atomic i32, ptr %other monotonic, align 4
  %note = getelementptr i32, ptr %seen, i32 %turn
  store i32 %theirs, ptr %note
  %next = add i32 %turn, 1
  %more = icmp ule i32 %next, 1000000
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define i64 @missed_both_ways() noinline "gc-leaf-function" {
entry:
  br label %loop
loop:
  %turn = phi i32 [ 1, %entry ], [ %next, %latch ]
  %count = phi i64 [ 0, %entry ], [ %count.next, %latch ]
  %note = getelementptr i32, ptr @seen_by_left, i32 %turn
  %last_seen = load i32, ptr %note
  %first_missed = add i32 %last_seen, 1
  %exists = icmp ule i32 %first_missed, 1000000
  br i1 %exists, label %compare, label %latch
compare:
  %their_note = getelementptr i32, ptr @seen_by_right, i32 %first_missed
  %they_saw = load i32, ptr %their_note
  %they_missed = icmp ult i32 %they_saw, %turn
  br label %latch
latch:
  %both = phi i1 [ false, %loop ], [ %they_missed, %compare ]
  %one = zext i1 %both to i64
  %count.next = add i64 %count, %one
  %next = add i32 %turn, 1
  %more = icmp ule i32 %next, 1000000
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %count.next
}

define void @worker(ptr addrspace(1) %closure) gc "statepoint-example" {
  call void @meet(ptr @right_pulse, ptr @left_pulse)
  call void @race(ptr @right, ptr @left, ptr @seen_by_right)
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
  %closure = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store ptr @worker, ptr addrspace(1) %closure
  call void @sidle_spawn(ptr addrspace(1) %closure)
  call void @meet(ptr @left_pulse, ptr @right_pulse)
  call void @race(ptr @left, ptr @right, ptr @seen_by_left)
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
  %missed = call i64 @missed_both_ways()
  call void @sidle_print_i64(i64 %missed)
  ret i32 0
}

;> 0
