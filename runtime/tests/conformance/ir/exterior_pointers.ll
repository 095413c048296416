; Derived pointers sit before their object, one past its end and a terabyte away during collections.
; The phis block recomputation, so each must move by its own base's distance and never be traced.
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

define void @run(i1 %c, i64 %far) gc "statepoint-example" {
entry:
  %lo = call ptr addrspace(1) @words(i64 4, i64 10)
  %obj = call ptr addrspace(1) @words(i64 4, i64 20)
  %hi = call ptr addrspace(1) @words(i64 4, i64 30)
  %back = sub i64 0, %far
  br i1 %c, label %left, label %right
left:
  %b1 = getelementptr i8, ptr addrspace(1) %obj, i64 -40
  %e1 = getelementptr i8, ptr addrspace(1) %obj, i64 32
  %f1 = getelementptr i8, ptr addrspace(1) %obj, i64 %far
  br label %join
right:
  %b2 = getelementptr i8, ptr addrspace(1) %hi, i64 -40
  %e2 = getelementptr i8, ptr addrspace(1) %lo, i64 32
  %f2 = getelementptr i8, ptr addrspace(1) %lo, i64 %far
  br label %join
join:
  %before = phi ptr addrspace(1) [ %b1, %left ], [ %b2, %right ]
  %past = phi ptr addrspace(1) [ %e1, %left ], [ %e2, %right ]
  %distant = phi ptr addrspace(1) [ %f1, %left ], [ %f2, %right ]
  call void @sidle_gc()
  call void @sidle_gc()
  %p = getelementptr i8, ptr addrspace(1) %before, i64 48
  %val1 = load i64, ptr addrspace(1) %p
  call void @sidle_print_i64(i64 %val1)
  %q = getelementptr i8, ptr addrspace(1) %past, i64 -8
  %val2 = load i64, ptr addrspace(1) %q
  call void @sidle_print_i64(i64 %val2)
  %r = getelementptr i8, ptr addrspace(1) %distant, i64 %back
  %val3 = load i64, ptr addrspace(1) %r
  call void @sidle_print_i64(i64 %val3)
  %val4 = load i64, ptr addrspace(1) %lo
  call void @sidle_print_i64(i64 %val4)
  %val5 = load i64, ptr addrspace(1) %hi
  call void @sidle_print_i64(i64 %val5)
  ret void
}

define i32 @main() gc "statepoint-example" {
entry:
  call void @run(i1 true, i64 1099511627776)
  call void @run(i1 false, i64 -1099511627779)
  ret i32 0
}

;> 21
;> 23
;> 20
;> 10
;> 30
;> 31
;> 13
;> 10
;> 10
;> 30
