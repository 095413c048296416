; A chain of offsets from a phi of two bases crosses several calls, one of them conditional.
; Each recomputation must use the newest copy of the phi, not the one from an earlier call.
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

define void @run(i1 %c, i1 %extra, i64 %off) gc "statepoint-example" {
entry:
  %a = call ptr addrspace(1) @words(i64 6, i64 10)
  %b = call ptr addrspace(1) @words(i64 6, i64 50)
  br i1 %c, label %left, label %right
left:
  call void @sidle_gc()
  br label %join
right:
  br label %join
join:
  %obj = phi ptr addrspace(1) [ %a, %left ], [ %b, %right ]
  %one = getelementptr i8, ptr addrspace(1) %obj, i64 8
  %two = getelementptr i8, ptr addrspace(1) %one, i64 %off
  %three = getelementptr i8, ptr addrspace(1) %two, i64 8
  call void @sidle_gc()
  %junk = call ptr addrspace(1) @sidle_alloc(i64 1, i64 24)
  br i1 %extra, label %more, label %last
more:
  store i64 777, ptr addrspace(1) %two
  call void @sidle_gc()
  %val1 = load i64, ptr addrspace(1) %three
  call void @sidle_print_i64(i64 %val1)
  br label %last
last:
  call void @sidle_gc()
  %val2 = load i64, ptr addrspace(1) %two
  call void @sidle_print_i64(i64 %val2)
  %val3 = load i64, ptr addrspace(1) %three
  call void @sidle_print_i64(i64 %val3)
  %val4 = load i64, ptr addrspace(1) %one
  call void @sidle_print_i64(i64 %val4)
  ret void
}

define i32 @main() gc "statepoint-example" {
entry:
  call void @run(i1 true, i1 true, i64 8)
  call void @run(i1 true, i1 false, i64 16)
  call void @run(i1 false, i1 true, i64 24)
  call void @run(i1 false, i1 false, i64 0)
  ret i32 0
}

;> 13
;> 777
;> 13
;> 11
;> 13
;> 14
;> 11
;> 55
;> 777
;> 55
;> 51
;> 51
;> 52
;> 51
