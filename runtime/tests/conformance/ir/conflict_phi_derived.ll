; Two phis in one block merge derived pointers of different objects, and feed a third phi.
; Each needs its own base phi: sharing one pairs a pointer with the wrong object.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_gc()
declare void @sidle_print_i64(i64)

define ptr addrspace(1) @words(i64 %n, i64 %first) gc "statepoint-example" {
entry:
  %size = shl i64 %n, 3
  %o = call ptr addrspace(1) @sidle_alloc(i64 0, i64 %size)
  br label %fill
fill:
  %i = phi i64 [ 0, %entry ], [ %i.next, %fill ]
  %p = getelementptr i64, ptr addrspace(1) %o, i64 %i
  %v = add i64 %first, %i
  store i64 %v, ptr addrspace(1) %p
  %i.next = add i64 %i, 1
  %i.more = icmp slt i64 %i.next, %n
  br i1 %i.more, label %fill, label %done
done:
  ret ptr addrspace(1) %o
}

define void @run(i1 %c, i1 %d) gc "statepoint-example" {
entry:
  %a = call ptr addrspace(1) @words(i64 3, i64 10)
  %b = call ptr addrspace(1) @words(i64 9, i64 40)
  %z = call ptr addrspace(1) @words(i64 2, i64 90)
  br i1 %c, label %left, label %right
left:
  %a1 = getelementptr i8, ptr addrspace(1) %a, i64 8
  %b1 = getelementptr i8, ptr addrspace(1) %b, i64 56
  br label %mid
right:
  %a2 = getelementptr i8, ptr addrspace(1) %a, i64 16
  %b2 = getelementptr i8, ptr addrspace(1) %b, i64 24
  call void @sidle_gc()
  br label %mid
mid:
  %p = phi ptr addrspace(1) [ %a1, %left ], [ %b2, %right ]
  %q = phi ptr addrspace(1) [ %b1, %left ], [ %a2, %right ]
  call void @sidle_gc()
  br i1 %d, label %again, label %join
again:
  %val1 = load i64, ptr addrspace(1) %p
  call void @sidle_print_i64(i64 %val1)
  br label %join
join:
  %r = phi ptr addrspace(1) [ %z, %again ], [ %p, %mid ]
  call void @sidle_gc()
  %val2 = load i64, ptr addrspace(1) %r
  call void @sidle_print_i64(i64 %val2)
  %val3 = load i64, ptr addrspace(1) %q
  call void @sidle_print_i64(i64 %val3)
  ret void
}

define i32 @main() gc "statepoint-example" {
entry:
  call void @run(i1 true, i1 true)
  call void @run(i1 true, i1 false)
  call void @run(i1 false, i1 true)
  call void @run(i1 false, i1 false)
  ret i32 0
}

;> 11
;> 90
;> 47
;> 11
;> 47
;> 43
;> 90
;> 12
;> 43
;> 12
