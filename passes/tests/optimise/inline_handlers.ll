; passes: catch-throws,inline
; A callee with a cleanup is inlined at an invoke. Its throws become jumps, so the thrown object needs no allocation.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_throw(ptr addrspace(1))
declare ptr addrspace(1) @sidle_caught()
declare i32 @sidle_personality(...)

declare void @work()

define internal i64 @checked(i64 %number) gc "statepoint-example" {
  %negative = icmp slt i64 %number, 0
  br i1 %negative, label %throw, label %return
throw:
  %error = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store i64 %number, ptr addrspace(1) %error
  call void @sidle_throw(ptr addrspace(1) %error)
  unreachable
return:
  ret i64 %number
}

define internal i64 @counted(i64 %number, ptr %count) gc "statepoint-example" personality ptr @sidle_personality {
  %result = invoke i64 @checked(i64 %number) to label %return unwind label %cleanup
cleanup:
  %pad = landingpad token cleanup
  %error = call ptr addrspace(1) @sidle_caught()
  store i64 1, ptr %count
  call void @sidle_throw(ptr addrspace(1) %error)
  unreachable
return:
  ret i64 %result
}

define i64 @magnitude(i64 %number, ptr %count) gc "statepoint-example" personality ptr @sidle_personality {
  %result = invoke i64 @counted(i64 %number, ptr %count) to label %return unwind label %handler
handler:
  %pad = landingpad token cleanup
  %error = call ptr addrspace(1) @sidle_caught()
  %code = load i64, ptr addrspace(1) %error
  %negated = sub i64 0, %code
  ret i64 %negated
return:
  ret i64 %result
}

define internal void @guarded() gc "statepoint-example" personality ptr @sidle_personality {
  invoke void @work() to label %more unwind label %ignore
ignore:
  %pad = landingpad token cleanup
  br label %more
more:
  call void @work()
  ret void
}

; The callee keeps its own pad. The caller's is shared with a throw, so it is split.
define ptr addrspace(1) @shares_a_pad(ptr addrspace(1) %own) gc "statepoint-example" personality ptr @sidle_personality {
entry:
  invoke void @guarded() to label %throw unwind label %handler
throw:
  invoke void @sidle_throw(ptr addrspace(1) %own) to label %never unwind label %handler
never:
  unreachable
handler:
  %step = phi i64 [ 1, %entry ], [ 2, %throw ]
  %pad = landingpad token cleanup
  %error = call ptr addrspace(1) @sidle_caught()
  store i64 %step, ptr addrspace(1) %own
  ret ptr addrspace(1) %error
}
