; Empty inline assembly, which front ends write to keep a loop, runs and does nothing to a live reference.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_print_i64(i64)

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

define i32 @main() gc "statepoint-example" {
entry:
  %object = call ptr addrspace(1) @box(i64 41)
  br label %loop
loop:
  %turn = phi i64 [ 0, %entry ], [ %next, %loop ]
  call void asm sideeffect "", "~{memory}"()
  %next = add i64 %turn, 1
  %more = icmp ult i64 %next, 300
  br i1 %more, label %loop, label %exit
exit:
  call void @show(ptr addrspace(1) %object)
  ret i32 0
}

;> 41
