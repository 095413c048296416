; A loop with no safepoint call of its own carries a cursor and a limit, so only inserted polls move them.
; It calls a leaf function with a loop inside, which must get no poll since its caller has no stack map there.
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

define i64 @weigh(ptr addrspace(1) %o, i64 %x) "gc-leaf-function" gc "statepoint-example" {
entry:
  br label %loop
loop:
  %rest = phi i64 [ %x, %entry ], [ %half, %loop ]
  %sum = phi i64 [ 0, %entry ], [ %sum.new, %loop ]
  %unit = load i64, ptr addrspace(1) %o
  %sum.new = add i64 %sum, %unit
  %half = lshr i64 %rest, 1
  %more = icmp ne i64 %half, 0
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %sum.new
}

define i32 @main() gc "statepoint-example" {
entry:
  %arr = call ptr addrspace(1) @words(i64 64, i64 3)
  %limit = getelementptr i8, ptr addrspace(1) %arr, i64 512
  %start = getelementptr i8, ptr addrspace(1) %arr, i64 8
  call void @sidle_gc()
  br label %loop
loop:
  %cursor = phi ptr addrspace(1) [ %start, %entry ], [ %ahead, %loop ]
  %total = phi i64 [ 0, %entry ], [ %total.new, %loop ]
  %v = load i64, ptr addrspace(1) %cursor
  %w = call i64 @weigh(ptr addrspace(1) %arr, i64 %v)
  %total.new = add i64 %total, %w
  store i64 %total.new, ptr addrspace(1) %cursor
  %ahead = getelementptr i8, ptr addrspace(1) %cursor, i64 8
  %more = icmp ne ptr addrspace(1) %ahead, %limit
  br i1 %more, label %loop, label %exit
exit:
  call void @sidle_print_i64(i64 %total.new)
  %val1 = load i64, ptr addrspace(1) %cursor
  call void @sidle_print_i64(i64 %val1)
  ret i32 0
}

;> 1011
;> 1011
