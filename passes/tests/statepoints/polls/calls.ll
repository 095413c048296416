; One poll dominates each call. It stays off early exits, out of loops and away from a new object's stores.
declare ptr addrspace(1) @sidle_alloc(i64, i64)

define void @recursive(i1 %c) gc "statepoint-example" {
entry:
  br i1 %c, label %done, label %deeper
deeper:
  call void @recursive(i1 %c) ; poll
  call void @recursive(i1 %c)
  br label %done
done:
  ret void
}

define void @calls_either_way(i1 %c, ptr %target) gc "statepoint-example" {
entry:
  br i1 %c, label %left, label %right ; poll
left:
  call void %target()
  ret void
right:
  call void @recursive(i1 %c)
  ret void
}

define void @initialises_first(i1 %c) gc "statepoint-example" {
entry:
  %new = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  br i1 %c, label %left, label %right
left:
  store i64 1, ptr addrspace(1) %new
  call void @recursive(i1 true) ; poll
  ret void
right:
  store i64 2, ptr addrspace(1) %new
  call void @recursive(i1 false) ; poll
  ret void
}

define void @callee_always_checks(i1 %c) gc "statepoint-example" {
entry:
  br i1 %c, label %loop, label %exit ; poll
loop:
  call void @initialises_first(i1 %c)
  br label %loop
exit:
  ret void
}

define void @one_poll_for_both_jobs(i1 %c) gc "statepoint-example" {
entry:
  br label %loop
loop:
  br i1 %c, label %body, label %exit
body:
  call void @recursive(i1 %c) ; poll
  br label %loop
exit:
  ret void
}
