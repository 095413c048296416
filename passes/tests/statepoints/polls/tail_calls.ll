; A cycle of tail calls polls once, and never between a call and its `ret`.
define i64 @ping(i64 %n) gc "statepoint-example" {
entry:
  %done = icmp eq i64 %n, 0
  br i1 %done, label %exit, label %again
again:
  %result = musttail call i64 @pong(i64 %n)
  ret i64 %result
exit:
  ret i64 0
}

define i64 @pong(i64 %n) gc "statepoint-example" {
entry:
  %less = sub i64 %n, 1
  %result = musttail call i64 @ping(i64 %less) ; poll
  ret i64 %result
}

define tailcc void @through(ptr %next) gc "statepoint-example" {
entry:
  tail call tailcc void %next(ptr %next) ; poll
  ret void
}

; This is in no cycle.
define i64 @starts(i64 %n) gc "statepoint-example" {
entry:
  %result = musttail call i64 @ping(i64 %n)
  ret i64 %result
}

declare ptr addrspace(1) @sidle_alloc(i64, i64)

; An allocation is a limit check.
define tailcc void @allocates(ptr %next, ptr addrspace(1) %old) gc "statepoint-example" {
entry:
  %new = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  tail call tailcc void %next(ptr %next, ptr addrspace(1) %new)
  ret void
}
