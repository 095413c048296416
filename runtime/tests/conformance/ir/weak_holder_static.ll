; A static object with no references and a first word of zero is a weak holder like any other.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_keep_alive(ptr addrspace(1))
declare void @sidle_weak_set(ptr addrspace(1), ptr addrspace(1))
declare ptr addrspace(1) @sidle_weak_get(ptr addrspace(1))
declare void @sidle_gc()
declare void @sidle_print_i64(i64)

@holder = addrspace(1) global { i64 } zeroinitializer

define ptr addrspace(1) @box(i64 %value) noinline gc "statepoint-example" {
  %object = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store i64 %value, ptr addrspace(1) %object
  ret ptr addrspace(1) %object
}

define void @show(ptr addrspace(1) %box) noinline gc "statepoint-example" {
  %value = load i64, ptr addrspace(1) %box
  call void @sidle_print_i64(i64 %value)
  ret void
}

; Fills a small nursery several times over.
define void @churn() noinline gc "statepoint-example" {
entry:
  br label %loop
loop:
  %turn = phi i64 [ 0, %entry ], [ %next, %loop ]
  %garbage = call ptr addrspace(1) @sidle_alloc(i64 0, i64 2400)
  call void @llvm.memset.p1.i64(ptr addrspace(1) %garbage, i8 -1, i64 2400, i1 true)
  %next = add i64 %turn, 1
  %more = icmp ult i64 %next, 200
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @hold_for_a_while() noinline gc "statepoint-example" {
  %target = call ptr addrspace(1) @box(i64 41)
  call void @sidle_weak_set(ptr addrspace(1) @holder, ptr addrspace(1) %target)
  call void @churn()
  call void @sidle_gc()
  %held = call ptr addrspace(1) @sidle_weak_get(ptr addrspace(1) @holder)
  call void @show(ptr addrspace(1) %held)
  call void @sidle_keep_alive(ptr addrspace(1) %target)
  ret void
}

define i32 @main() gc "statepoint-example" {
  call void @hold_for_a_while()
  call void @sidle_gc()
  %gone = call ptr addrspace(1) @sidle_weak_get(ptr addrspace(1) @holder)
  %is_cleared = icmp eq ptr addrspace(1) %gone, null
  %shown = zext i1 %is_cleared to i64
  call void @sidle_print_i64(i64 %shown)
  ret i32 0
}

;> 41
;> 1
