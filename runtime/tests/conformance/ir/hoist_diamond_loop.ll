; Both arms of a diamond load the same reference, after a loop whose memory phis turn redundant once its dead store goes.
; Hoisting is legal in the first diamond; in the second, one arm replaces the reference before loading.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_gc()
declare void @sidle_print_i64(i64)

define ptr addrspace(1) @box(i64 %v) gc "statepoint-example" {
entry:
  %o = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store i64 %v, ptr addrspace(1) %o
  ret ptr addrspace(1) %o
}

define i64 @probe(ptr addrspace(1) %cell, i64 %spins, i1 %c) gc "statepoint-example" {
entry:
  br label %spin
spin:
  %i = phi i64 [ 0, %entry ], [ %i.next, %spin.latch ]
  br i1 false, label %dead, label %spin.latch
dead:
  store ptr addrspace(1) null, ptr addrspace(1) %cell
  br label %spin.latch
spin.latch:
  %i.next = add i64 %i, 1
  %i.more = icmp slt i64 %i.next, %spins
  br i1 %i.more, label %spin, label %first
first:
  br i1 %c, label %l1, label %r1
l1:
  %x1 = load ptr addrspace(1), ptr addrspace(1) %cell
  %u1 = load i64, ptr addrspace(1) %x1
  br label %second
r1:
  %x2 = load ptr addrspace(1), ptr addrspace(1) %cell
  %u2 = load i64, ptr addrspace(1) %x2
  br label %second
second:
  %x = phi ptr addrspace(1) [ %x1, %l1 ], [ %x2, %r1 ]
  %u = phi i64 [ %u1, %l1 ], [ %u2, %r1 ]
  br i1 %c, label %l2, label %r2
l2:
  %bumped = add i64 %u, 5
  %fresh = call ptr addrspace(1) @box(i64 %bumped)
  store ptr addrspace(1) %fresh, ptr addrspace(1) %cell
  %y1 = load ptr addrspace(1), ptr addrspace(1) %cell
  br label %join
r2:
  call void @sidle_gc()
  %y2 = load ptr addrspace(1), ptr addrspace(1) %cell
  br label %join
join:
  %y = phi ptr addrspace(1) [ %y1, %l2 ], [ %y2, %r2 ]
  %val1 = load i64, ptr addrspace(1) %x
  call void @sidle_print_i64(i64 %val1)
  %w = load i64, ptr addrspace(1) %y
  ret i64 %w
}

define i32 @main() gc "statepoint-example" {
entry:
  %cell = call ptr addrspace(1) @sidle_alloc(i64 1, i64 0)
  %init = call ptr addrspace(1) @box(i64 7)
  store ptr addrspace(1) %init, ptr addrspace(1) %cell
  br label %loop
loop:
  %k = phi i64 [ 0, %entry ], [ %k.next, %loop ]
  %odd = trunc i64 %k to i1
  %r = call i64 @probe(ptr addrspace(1) %cell, i64 %k, i1 %odd)
  call void @sidle_print_i64(i64 %r)
  %k.next = add i64 %k, 1
  %k.more = icmp slt i64 %k.next, 5
  br i1 %k.more, label %loop, label %exit
exit:
  %ref1 = load ptr addrspace(1), ptr addrspace(1) %cell
  %val1 = load i64, ptr addrspace(1) %ref1
  call void @sidle_print_i64(i64 %val1)
  ret i32 0
}

;> 7
;> 7
;> 7
;> 12
;> 12
;> 12
;> 12
;> 17
;> 17
;> 17
;> 17
