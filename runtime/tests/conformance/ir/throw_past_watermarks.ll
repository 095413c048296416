; Throws leave deep stacks that minor collections have marked, and land in marked frames, which then hold young objects.
; stress: 53
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_print_i64(i64)
declare void @sidle_throw(ptr addrspace(1))
declare ptr addrspace(1) @sidle_caught()
declare i32 @sidle_personality(...)
declare void @sidle_keep_alive(ptr addrspace(1))

define ptr addrspace(1) @box(i64 %number) noinline gc "statepoint-example" {
  %object = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store i64 %number, ptr addrspace(1) %object
  ret ptr addrspace(1) %object
}

define void @show(ptr addrspace(1) %box) gc "statepoint-example" {
  %number = load i64, ptr addrspace(1) %box
  call void @sidle_print_i64(i64 %number)
  ret void
}

; Each 100th level catches, and throws a new object with its own depth added.
define i64 @descend(i64 %depth) noinline gc "statepoint-example" personality ptr @sidle_personality {
entry:
  %mine = call ptr addrspace(1) @box(i64 %depth)
  %garbage = call ptr addrspace(1) @sidle_alloc(i64 0, i64 1000)
  call void @sidle_keep_alive(ptr addrspace(1) %garbage)
  %less = sub i64 %depth, 1
  %phase = urem i64 %depth, 100
  %is.bottom = icmp eq i64 %depth, 0
  br i1 %is.bottom, label %bottom, label %deeper
bottom:
  call void @sidle_throw(ptr addrspace(1) %mine)
  unreachable
deeper:
  %catches = icmp eq i64 %phase, 0
  br i1 %catches, label %guarded, label %plain
plain:
  %below = call i64 @descend(i64 %less)
  call void @sidle_keep_alive(ptr addrspace(1) %mine)
  ret i64 %below
guarded:
  %returned = invoke i64 @descend(i64 %less) to label %return unwind label %handler
return:
  ret i64 %returned
handler:
  %pad = landingpad token cleanup
  %error = call ptr addrspace(1) @sidle_caught()
  %fresh = call ptr addrspace(1) @box(i64 0)
  br label %churn
churn:
  %turn = phi i64 [ 0, %handler ], [ %next, %churn ]
  %waste = call ptr addrspace(1) @box(i64 %turn)
  %block = call ptr addrspace(1) @sidle_alloc(i64 0, i64 2000)
  call void @sidle_keep_alive(ptr addrspace(1) %block)
  %next = add i64 %turn, 1
  %enough = icmp eq i64 %next, 80
  br i1 %enough, label %again, label %churn
again:
  %inner = load i64, ptr addrspace(1) %error
  %own = load i64, ptr addrspace(1) %mine
  %sum = add i64 %inner, %own
  store i64 %sum, ptr addrspace(1) %fresh
  call void @sidle_throw(ptr addrspace(1) %fresh)
  unreachable
}

define i32 @main() gc "statepoint-example" personality ptr @sidle_personality {
  %returned = invoke i64 @descend(i64 1000) to label %failed unwind label %handler
failed:
  ret i32 1
handler:
  %pad = landingpad token cleanup
  %error = call ptr addrspace(1) @sidle_caught()
  call void @show(ptr addrspace(1) %error)
  ret i32 0
}

;> 5500
