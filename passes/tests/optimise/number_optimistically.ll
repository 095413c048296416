; passes: newgvn
declare i64 @sidle_length(ptr addrspace(1))
declare void @use(ptr addrspace(1), i64)

; Two counters that keep in step are one, so the store is never reached and the load gives 7.
define i64 @in_step(ptr %p, i64 %n) {
entry:
  store i64 7, ptr %p
  br label %head
head:
  %i = phi i64 [ 0, %entry ], [ %i.next, %latch ]
  %j = phi i64 [ 0, %entry ], [ %j.next, %latch ]
  %apart = icmp ne i64 %i, %j
  br i1 %apart, label %never, label %latch
never:
  store i64 %j, ptr %p
  br label %latch
latch:
  %i.next = add i64 %i, 1
  %j.next = add i64 1, %j
  %more = icmp slt i64 %j.next, %n
  br i1 %more, label %head, label %exit
exit:
  %kept = load i64, ptr %p
  ret i64 %kept
}

; Another thread may swap the buffer, so %size must stay the length of %now and not become %merged.
define i64 @racy_length(ptr addrspace(1) %vec, i1 %c) {
entry:
  br i1 %c, label %left, label %right
left:
  %a = load ptr addrspace(1), ptr addrspace(1) %vec
  %a.size = call i64 @sidle_length(ptr addrspace(1) %a)
  br label %join
right:
  %b = load ptr addrspace(1), ptr addrspace(1) %vec
  %b.size = call i64 @sidle_length(ptr addrspace(1) %b)
  br label %join
join:
  %merged = phi i64 [ %a.size, %left ], [ %b.size, %right ]
  br label %after
after:
  %now = load ptr addrspace(1), ptr addrspace(1) %vec
  %size = call i64 @sidle_length(ptr addrspace(1) %now)
  call void @use(ptr addrspace(1) %now, i64 %size)
  ret i64 %merged
}
