; A thread goes round a loop only by throws, from a callee that allocates only when it returns. The loop must poll.
; interpret: never
; stress: never
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_gc()
declare void @sidle_print_i64(i64)
declare void @sidle_throw(ptr addrspace(1))
declare i32 @sidle_personality(...)
declare void @sidle_spawn(ptr addrspace(1))

@started = global i64 0
@released = global i64 0

define ptr addrspace(1) @throws_until_released() noinline gc "statepoint-example" {
  store atomic i64 1, ptr @started seq_cst, align 8
  %flag = load atomic i64, ptr @released seq_cst, align 8
  %is.held = icmp eq i64 %flag, 0
  br i1 %is.held, label %throw, label %return
throw:
  call void @sidle_throw(ptr addrspace(1) null)
  unreachable
return:
  %object = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  ret ptr addrspace(1) %object
}

define void @spin(ptr addrspace(1) %closure) gc "statepoint-example" personality ptr @sidle_personality {
entry:
  br label %try
try:
  %object = invoke ptr addrspace(1) @throws_until_released() to label %done unwind label %again
again:
  %pad = landingpad token cleanup
  br label %try
done:
  ret void
}

define i32 @main() gc "statepoint-example" {
entry:
  %closure = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store ptr @spin, ptr addrspace(1) %closure
  call void @sidle_spawn(ptr addrspace(1) %closure)
  br label %wait
wait:
  %flag = load atomic i64, ptr @started seq_cst, align 8
  %is.early = icmp eq i64 %flag, 0
  br i1 %is.early, label %wait, label %collect
collect:
  call void @sidle_gc()
  store atomic i64 1, ptr @released seq_cst, align 8
  call void @sidle_print_i64(i64 1)
  ret i32 0
}

;> 1
