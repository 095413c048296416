; The threads extend and check one graph, and each runs one of @entries. With an argument, the graph is large.
; Node n has the number n, and refers to the nodes n / 2 and n - @stride. So parallel copiers meet at the same objects.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare ptr addrspace(1) @sidle_alloc_refs(i64)
declare i64 @sidle_length(ptr addrspace(1))
declare i64 @sidle_arg_count()
declare i64 @sidle_new_key()
declare void @sidle_gc()
declare void @sidle_lock(i64)
declare void @sidle_unlock(i64)
declare void @sidle_wait(i64, i64)
declare void @sidle_wake(i64, i64)
declare void @sidle_spawn(ptr addrspace(1))
declare void @sidle_print_i64(i64)

@graph = global ptr addrspace(1) null
@lock = global i64 0
@queue = global i64 0
@finished = global i64 0
@wrong = global i64 0
@results = global [3 x i64] zeroinitializer
@digest = thread_local global i64 0

; Stands in for printing, whose order would depend on the schedule.
define void @record(i64 %word) {
  %before = load i64, ptr @digest
  %scaled = mul i64 %before, 1000003
  %after = add i64 %scaled, %word
  store i64 %after, ptr @digest
  ret void
}

define ptr addrspace(1) @node_at(i64 %number) gc "statepoint-example" {
  %graph = load ptr addrspace(1), ptr @graph
  %slot = getelementptr ptr addrspace(1), ptr addrspace(1) %graph, i64 %number
  %node = load atomic ptr addrspace(1), ptr addrspace(1) %slot acquire, align 8
  ret ptr addrspace(1) %node
}

define i64 @earlier(i64 %number) {
  %stride = load i64, ptr @stride
  %back = sub i64 %number, %stride
  %earlier = call i64 @llvm.smax.i64(i64 %back, i64 0)
  ret i64 %earlier
}

define void @expect_number(ptr addrspace(1) %node, i64 %expected) gc "statepoint-example" {
  %field = getelementptr i8, ptr addrspace(1) %node, i64 16
  %number = load i64, ptr addrspace(1) %field
  %difference = xor i64 %number, %expected
  %before = atomicrmw or ptr @wrong, i64 %difference monotonic
  ret void
}

; Makes every %step-th node anew, from %first on.
define void @renew(i64 %first, i64 %step) noinline gc "statepoint-example" {
entry:
  %graph = load ptr addrspace(1), ptr @graph
  %count = call i64 @sidle_length(ptr addrspace(1) %graph)
  br label %loop
loop:
  %number = phi i64 [ %first, %entry ], [ %next, %loop ]
  %half = lshr i64 %number, 1
  %earlier = call i64 @earlier(i64 %number)
  %left = call ptr addrspace(1) @node_at(i64 %half)
  %right = call ptr addrspace(1) @node_at(i64 %earlier)
  %node = call ptr addrspace(1) @sidle_alloc(i64 2, i64 296)
  %second = getelementptr i8, ptr addrspace(1) %node, i64 8
  %field = getelementptr i8, ptr addrspace(1) %node, i64 16
  store ptr addrspace(1) %left, ptr addrspace(1) %node
  store ptr addrspace(1) %right, ptr addrspace(1) %second
  store i64 %number, ptr addrspace(1) %field
  %slot = getelementptr ptr addrspace(1), ptr addrspace(1) %graph, i64 %number
  %old = atomicrmw xchg ptr addrspace(1) %slot, ptr addrspace(1) %node acq_rel
  %next = add i64 %number, %step
  %more = icmp ult i64 %next, %count
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @check() noinline gc "statepoint-example" {
entry:
  %graph = load ptr addrspace(1), ptr @graph
  %count = call i64 @sidle_length(ptr addrspace(1) %graph)
  br label %loop
loop:
  %number = phi i64 [ 1, %entry ], [ %next, %loop ]
  %node = call ptr addrspace(1) @node_at(i64 %number)
  %second = getelementptr i8, ptr addrspace(1) %node, i64 8
  %left = load ptr addrspace(1), ptr addrspace(1) %node
  %right = load ptr addrspace(1), ptr addrspace(1) %second
  %half = lshr i64 %number, 1
  %earlier = call i64 @earlier(i64 %number)
  call void @expect_number(ptr addrspace(1) %node, i64 %number)
  call void @expect_number(ptr addrspace(1) %left, i64 %half)
  call void @expect_number(ptr addrspace(1) %right, i64 %earlier)
  %next = add i64 %number, 1
  %more = icmp ult i64 %next, %count
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @work(ptr addrspace(1) %closure) gc "statepoint-example" {
  %field = getelementptr i8, ptr addrspace(1) %closure, i64 8
  %index = load i64, ptr addrspace(1) %field
  store i64 0, ptr @digest
  call void @renew(i64 %index, i64 3)
  %listed = getelementptr ptr, ptr @entries, i64 %index
  %entry = load ptr, ptr %listed
  %status = call i32 %entry()
  %wide = zext i32 %status to i64
  call void @record(i64 %wide)
  call void @sidle_gc()
  call void @check()
  %digest = load i64, ptr @digest
  %result = getelementptr i64, ptr @results, i64 %index
  store i64 %digest, ptr %result
  %lock = load i64, ptr @lock
  call void @sidle_lock(i64 %lock)
  %before = atomicrmw add ptr @finished, i64 1 monotonic
  %queue = load i64, ptr @queue
  call void @sidle_wake(i64 %queue, i64 -1)
  call void @sidle_unlock(i64 %lock)
  ret void
}

define i32 @main() gc "statepoint-example" {
entry:
  %arguments = call i64 @sidle_arg_count()
  %is_small = icmp eq i64 %arguments, 0
  %large = load i64, ptr @large
  %count = select i1 %is_small, i64 8, i64 %large
  %graph = call ptr addrspace(1) @sidle_alloc_refs(i64 %count)
  store ptr addrspace(1) %graph, ptr @graph
  call void @renew(i64 0, i64 1)
  %lock = call i64 @sidle_new_key()
  %queue = call i64 @sidle_new_key()
  store i64 %lock, ptr @lock
  store i64 %queue, ptr @queue
  %threads = load i64, ptr @threads
  br label %start
start:
  %index = phi i64 [ 0, %entry ], [ %next, %spawn ]
  %more = icmp ult i64 %index, %threads
  br i1 %more, label %spawn, label %started
spawn:
  %closure = call ptr addrspace(1) @sidle_alloc(i64 0, i64 16)
  %field = getelementptr i8, ptr addrspace(1) %closure, i64 8
  store ptr @work, ptr addrspace(1) %closure
  store i64 %index, ptr addrspace(1) %field
  call void @sidle_spawn(ptr addrspace(1) %closure)
  %next = add i64 %index, 1
  br label %start
started:
  call void @sidle_lock(i64 %lock)
  br label %join
join:
  %finished = load atomic i64, ptr @finished monotonic, align 8
  %all = icmp eq i64 %finished, %threads
  br i1 %all, label %joined, label %wait
wait:
  call void @sidle_wait(i64 %lock, i64 %queue)
  br label %join
joined:
  call void @sidle_unlock(i64 %lock)
  call void @check()
  br label %report
report:
  %place = phi i64 [ 0, %joined ], [ %later, %report ]
  %slot = getelementptr i64, ptr @results, i64 %place
  %result = load i64, ptr %slot
  call void @sidle_print_i64(i64 %result)
  %later = add i64 %place, 1
  %is_last = icmp eq i64 %later, 3
  br i1 %is_last, label %exit, label %report
exit:
  %wrong = load i64, ptr @wrong
  call void @sidle_print_i64(i64 %wrong)
  ret i32 0
}
