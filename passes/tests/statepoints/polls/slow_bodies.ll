; A loop of few iterations goes without a poll only if each iteration is quick.
declare i64 @sidle_find_bytes(ptr addrspace(1), ptr addrspace(1), i64) "gc-leaf-function"

define i64 @searches(ptr addrspace(1) %a) "gc-leaf-function" gc "statepoint-example" {
  %at = call i64 @sidle_find_bytes(ptr addrspace(1) %a, ptr addrspace(1) %a, i64 0)
  ret i64 %at
}

define i64 @doubles(i64 %n) "gc-leaf-function" gc "statepoint-example" {
  %twice = add i64 %n, %n
  ret i64 %twice
}

define void @built_in(ptr addrspace(1) %a, i64 %n, ptr %target) gc "statepoint-example" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = call i64 @sidle_find_bytes(ptr addrspace(1) %a, ptr addrspace(1) %a, i64 0)
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, 200 ; poll
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @slow_leaf(ptr addrspace(1) %a, i64 %n, ptr %target) gc "statepoint-example" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = call i64 @searches(ptr addrspace(1) %a)
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, 200 ; poll
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @quick_leaf(ptr addrspace(1) %a, i64 %n, ptr %target) gc "statepoint-example" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %twice = call i64 @doubles(i64 %i)
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, 200
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @unknown_leaf(ptr addrspace(1) %a, i64 %n, ptr %target) gc "statepoint-example" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  call void %target() "gc-leaf-function"
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, 200 ; poll
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @long_fill(ptr addrspace(1) %a, i64 %n, ptr %target) gc "statepoint-example" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  call void @llvm.memset.p1.i64(ptr addrspace(1) %a, i8 0, i64 %n, i1 false)
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, 200 ; poll
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @short_fill(ptr addrspace(1) %a, i64 %n, ptr %target) gc "statepoint-example" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  call void @llvm.memset.p1.i64(ptr addrspace(1) %a, i8 0, i64 64, i1 false)
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, 200
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @assembly(ptr addrspace(1) %a, i64 %n, ptr %target) gc "statepoint-example" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  call void asm sideeffect "", ""()
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, 200
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
