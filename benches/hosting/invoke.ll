; call.ll, with an invoke for its call.
declare void @sidle_throw(ptr addrspace(1))
declare i32 @sidle_personality(...)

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

define i64 @run(i64 %count) noinline personality ptr @sidle_personality {
entry:
  br label %loop
loop:
  %done = phi i64 [ 0, %entry ], [ %more, %next ]
  %more = invoke i64 @step(i64 %done) to label %next unwind label %handler
next:
  %finished = icmp eq i64 %more, %count
  br i1 %finished, label %exit, label %loop
exit:
  ret i64 %more
handler:
  %pad = landingpad token cleanup
  ret i64 -1
}
