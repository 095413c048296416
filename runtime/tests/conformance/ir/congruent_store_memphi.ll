; Stores of an already present value make loads congruent through the memory phis of nested loops.
; A late store through an alias breaks the optimistic guess, and the class leader moves meanwhile.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_gc()
declare void @sidle_print_i64(i64)

define ptr addrspace(1) @box(i64 %v) gc "statepoint-example" {
entry:
  %o = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store i64 %v, ptr addrspace(1) %o
  ret ptr addrspace(1) %o
}

define void @run(ptr addrspace(1) %cell, ptr addrspace(1) %alias, ptr addrspace(1) %other) gc "statepoint-example" {
entry:
  br label %outer
outer:
  %i = phi i64 [ 0, %entry ], [ %i.next, %latch ]
  %seen = load ptr addrspace(1), ptr addrspace(1) %other
  store ptr addrspace(1) %seen, ptr addrspace(1) %cell
  br label %inner
inner:
  %j = phi i64 [ 0, %outer ], [ %j.next, %merge ]
  %cur = load ptr addrspace(1), ptr addrspace(1) %cell
  %odd = trunc i64 %j to i1
  br i1 %odd, label %rewrite, label %check
rewrite:
  store ptr addrspace(1) %cur, ptr addrspace(1) %cell
  call void @sidle_gc()
  store ptr addrspace(1) %cur, ptr addrspace(1) %cell
  br label %merge
check:
  %hit = icmp eq i64 %j, 2
  br i1 %hit, label %clobber, label %merge
clobber:
  %tag = add i64 %i, 500
  %fresh = call ptr addrspace(1) @box(i64 %tag)
  store ptr addrspace(1) %fresh, ptr addrspace(1) %alias
  br label %merge
merge:
  %now = load ptr addrspace(1), ptr addrspace(1) %cell
  %same = icmp eq ptr addrspace(1) %now, %seen
  %same.int = zext i1 %same to i64
  call void @sidle_print_i64(i64 %same.int)
  %j.next = add i64 %j, 1
  %j.more = icmp slt i64 %j.next, 4
  br i1 %j.more, label %inner, label %latch
latch:
  %val1 = load i64, ptr addrspace(1) %now
  call void @sidle_print_i64(i64 %val1)
  %val2 = load i64, ptr addrspace(1) %seen
  call void @sidle_print_i64(i64 %val2)
  %i.next = add i64 %i, 1
  %i.more = icmp slt i64 %i.next, 2
  br i1 %i.more, label %outer, label %exit
exit:
  ret void
}

define i32 @main() gc "statepoint-example" {
entry:
  %cell = call ptr addrspace(1) @sidle_alloc(i64 1, i64 0)
  %spare = call ptr addrspace(1) @sidle_alloc(i64 1, i64 0)
  %other = call ptr addrspace(1) @sidle_alloc(i64 1, i64 0)
  %v = call ptr addrspace(1) @box(i64 42)
  store ptr addrspace(1) %v, ptr addrspace(1) %other
  call void @run(ptr addrspace(1) %cell, ptr addrspace(1) %spare, ptr addrspace(1) %other)
  call void @run(ptr addrspace(1) %cell, ptr addrspace(1) %cell, ptr addrspace(1) %other)
  %ref1 = load ptr addrspace(1), ptr addrspace(1) %spare
  %val1 = load i64, ptr addrspace(1) %ref1
  call void @sidle_print_i64(i64 %val1)
  ret i32 0
}

;> 1
;> 1
;> 1
;> 1
;> 42
;> 42
;> 1
;> 1
;> 1
;> 1
;> 42
;> 42
;> 1
;> 1
;> 0
;> 0
;> 500
;> 42
;> 1
;> 1
;> 0
;> 0
;> 501
;> 42
;> 501
