; Only an interior cursor remains of an object whose base has no later use.
; The base must stay alive for it, and so must the children reachable only through that object.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_gc()
declare void @sidle_print_i64(i64)

define ptr addrspace(1) @box(i64 %v) gc "statepoint-example" {
entry:
  %o = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store i64 %v, ptr addrspace(1) %o
  ret ptr addrspace(1) %o
}

define ptr addrspace(1) @table() gc "statepoint-example" {
entry:
  %t = call ptr addrspace(1) @sidle_alloc(i64 5, i64 0)
  br label %fill
fill:
  %i = phi i64 [ 0, %entry ], [ %i.next, %fill ]
  %v = mul i64 %i, 111
  %child = call ptr addrspace(1) @box(i64 %v)
  %slot = getelementptr ptr addrspace(1), ptr addrspace(1) %t, i64 %i
  store ptr addrspace(1) %child, ptr addrspace(1) %slot
  %i.next = add i64 %i, 1
  %i.more = icmp slt i64 %i.next, 5
  br i1 %i.more, label %fill, label %done
done:
  ret ptr addrspace(1) %t
}

define i32 @main() gc "statepoint-example" {
entry:
  %t = call ptr addrspace(1) @table()
  %start = getelementptr i8, ptr addrspace(1) %t, i64 32
  br label %walk
walk:
  %i = phi i64 [ 0, %entry ], [ %i.next, %walk ]
  %cursor = phi ptr addrspace(1) [ %start, %entry ], [ %prev, %walk ]
  call void @sidle_gc()
  %noise = call ptr addrspace(1) @sidle_alloc(i64 5, i64 0)
  %ref1 = load ptr addrspace(1), ptr addrspace(1) %cursor
  %val1 = load i64, ptr addrspace(1) %ref1
  call void @sidle_print_i64(i64 %val1)
  %prev = getelementptr i8, ptr addrspace(1) %cursor, i64 -8
  %i.next = add i64 %i, 1
  %i.more = icmp slt i64 %i.next, 5
  br i1 %i.more, label %walk, label %exit
exit:
  ret i32 0
}

;> 444
;> 333
;> 222
;> 111
;> 0
