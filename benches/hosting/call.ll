; Calls a small function that could throw, and does not.
declare void @sidle_throw(ptr addrspace(1))

define i64 @step(i64 %done) noinline {
  %broken = icmp slt i64 %done, 0
  br i1 %broken, label %throw, label %return
throw:
  call void @sidle_throw(ptr addrspace(1) null)
  unreachable
return:
  %more = add i64 %done, 1
  ret i64 %more
}

define i64 @run(i64 %count) noinline {
entry:
  br label %loop
loop:
  %done = phi i64 [ 0, %entry ], [ %more, %next ]
  %more = call i64 @step(i64 %done)
  br label %next
next:
  %finished = icmp eq i64 %more, %count
  br i1 %finished, label %exit, label %loop
exit:
  ret i64 %more
}
