; An object escapes only in the handler, so it is allocated there. That must come after `@sidle_caught`, which is a block away.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_gc()
declare void @sidle_print_i64(i64)
declare void @sidle_throw(ptr addrspace(1))
declare ptr addrspace(1) @sidle_caught()
declare i32 @sidle_personality(...)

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

define void @fail(i64 %code) noinline gc "statepoint-example" {
  %error = call ptr addrspace(1) @box(i64 %code)
  call void @sidle_gc()
  call void @sidle_throw(ptr addrspace(1) %error)
  unreachable
}

@kept = global ptr addrspace(1) null

define void @fail_below(i64 %turn, i64 %limit) noinline gc "statepoint-example" {
  %early = icmp slt i64 %turn, %limit
  br i1 %early, label %throw, label %return
throw:
  call void @fail(i64 %turn)
  unreachable
return:
  ret void
}

define i32 @main() gc "statepoint-example" personality ptr @sidle_personality {
entry:
  br label %try
try:
  %turn = phi i64 [ 5, %entry ], [ %next, %handler ]
  %note = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  %tenfold = mul i64 %turn, 10
  store i64 %tenfold, ptr addrspace(1) %note
  %odd = trunc i64 %turn to i1
  br i1 %odd, label %left, label %right
left:
  invoke void @fail_below(i64 %turn, i64 7) to label %done unwind label %left.pad
right:
  invoke void @fail_below(i64 %turn, i64 8) to label %done unwind label %right.pad
left.pad:
  %one = landingpad token cleanup
  br label %handler
right.pad:
  %other = landingpad token cleanup
  br label %handler
handler:
  store ptr addrspace(1) %note, ptr @kept
  %error = call ptr addrspace(1) @sidle_caught()
  call void @show(ptr addrspace(1) %error)
  %stored = load volatile ptr addrspace(1), ptr @kept
  call void @show(ptr addrspace(1) %stored)
  %next = add i64 %turn, 1
  br label %try
done:
  ret i32 0
}

;> 5
;> 50
;> 6
;> 60
