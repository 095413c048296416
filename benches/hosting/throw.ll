; Throws one object again and again, through ten frames.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_throw(ptr addrspace(1))
declare ptr addrspace(1) @sidle_caught()
declare i32 @sidle_personality(...)

; It is never inlined, so each level is a frame.
define i64 @descend(i64 %frames, ptr addrspace(1) %error) noinline {
  %last = icmp eq i64 %frames, 1
  br i1 %last, label %throw, label %deeper
throw:
  call void @sidle_throw(ptr addrspace(1) %error)
  unreachable
deeper:
  %fewer = sub i64 %frames, 1
  %below = call i64 @descend(i64 %fewer, ptr addrspace(1) %error)
  %sum = add i64 %below, %frames
  ret i64 %sum
}

define i64 @run(i64 %count) noinline personality ptr @sidle_personality {
entry:
  %error = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store i64 1, ptr addrspace(1) %error
  br label %loop
loop:
  %done = phi i64 [ 0, %entry ], [ %more, %handler ]
  %returned = invoke i64 @descend(i64 10, ptr addrspace(1) %error) to label %failed unwind label %handler
handler:
  %pad = landingpad token cleanup
  %caught = call ptr addrspace(1) @sidle_caught()
  %weight = load i64, ptr addrspace(1) %caught
  %more = add i64 %done, %weight
  %finished = icmp eq i64 %more, %count
  br i1 %finished, label %exit, label %loop
exit:
  ret i64 %more
failed:
  ret i64 -1
}
