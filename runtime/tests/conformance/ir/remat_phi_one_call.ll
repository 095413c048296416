; A constant offset from a phi of two bases is live across exactly one call.
; Recomputing it after the call must start from the relocated phi, on both arms.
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

define i64 @pick(i1 %c) gc "statepoint-example" {
entry:
  br i1 %c, label %left, label %right
left:
  %a = call ptr addrspace(1) @words(i64 4, i64 100)
  br label %join
right:
  %b = call ptr addrspace(1) @words(i64 4, i64 200)
  br label %join
join:
  %obj = phi ptr addrspace(1) [ %a, %left ], [ %b, %right ]
  %field = getelementptr i8, ptr addrspace(1) %obj, i64 16
  call void @sidle_gc()
  %v = load i64, ptr addrspace(1) %field
  ret i64 %v
}

define i32 @main() gc "statepoint-example" {
entry:
  %x = call i64 @pick(i1 true)
  call void @sidle_print_i64(i64 %x)
  %y = call i64 @pick(i1 false)
  call void @sidle_print_i64(i64 %y)
  ret i32 0
}

;> 102
;> 202
