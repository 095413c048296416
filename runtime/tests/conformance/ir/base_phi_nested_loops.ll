; Phis and selects that merge only base pointers rotate through two nested loops.
; They are their own bases, need no base phis, and must be copied in parallel on each edge.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_gc()
declare void @sidle_print_i64(i64)

define ptr addrspace(1) @box(i64 %v) gc "statepoint-example" {
entry:
  %o = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store i64 %v, ptr addrspace(1) %o
  ret ptr addrspace(1) %o
}

define i32 @main() gc "statepoint-example" {
entry:
  %a = call ptr addrspace(1) @box(i64 1)
  %b = call ptr addrspace(1) @box(i64 20)
  %c = call ptr addrspace(1) @box(i64 300)
  br label %outer
outer:
  %i = phi i64 [ 0, %entry ], [ %i.next, %latch ]
  %p = phi ptr addrspace(1) [ %a, %entry ], [ %r, %latch ]
  %q = phi ptr addrspace(1) [ %b, %entry ], [ %chosen, %latch ]
  %r = phi ptr addrspace(1) [ %c, %entry ], [ %other, %latch ]
  br label %inner
inner:
  %j = phi i64 [ 0, %outer ], [ %j.next, %inner ]
  %x = phi ptr addrspace(1) [ %p, %outer ], [ %y, %inner ]
  %y = phi ptr addrspace(1) [ %q, %outer ], [ %x, %inner ]
  %same = phi ptr addrspace(1) [ %r, %outer ], [ %same, %inner ]
  call void @sidle_gc()
  %xv = load i64, ptr addrspace(1) %x
  %sv = load i64, ptr addrspace(1) %same
  %sum = add i64 %xv, %sv
  store i64 %sum, ptr addrspace(1) %x
  %j.next = add i64 %j, 1
  %j.more = icmp slt i64 %j.next, 3
  br i1 %j.more, label %inner, label %latch
latch:
  %odd = trunc i64 %i to i1
  %chosen = select i1 %odd, ptr addrspace(1) %x, ptr addrspace(1) %y
  %other = select i1 %odd, ptr addrspace(1) %y, ptr addrspace(1) %x
  %val1 = load i64, ptr addrspace(1) %chosen
  call void @sidle_print_i64(i64 %val1)
  %i.next = add i64 %i, 1
  %i.more = icmp slt i64 %i.next, 5
  br i1 %i.more, label %outer, label %exit
exit:
  %val2 = load i64, ptr addrspace(1) %a
  call void @sidle_print_i64(i64 %val2)
  %val3 = load i64, ptr addrspace(1) %b
  call void @sidle_print_i64(i64 %val3)
  %val4 = load i64, ptr addrspace(1) %c
  call void @sidle_print_i64(i64 %val4)
  ret i32 0
}

;> 320
;> 1502
;> 2423
;> 5807
;> 10673
;> 12175
;> 10673
;> 4866
