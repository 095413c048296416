; Closures keep a code pointer in their untraced bytes; other targets come from a table and a select.
; Every indirect call is a safepoint, including one to the allocator and one marked as a tail call.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_gc()
declare void @sidle_print_i64(i64)
@table = constant [2 x ptr] [ptr @plus, ptr @times]

define ptr addrspace(1) @box(i64 %v) gc "statepoint-example" {
entry:
  %o = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store i64 %v, ptr addrspace(1) %o
  ret ptr addrspace(1) %o
}

define ptr addrspace(1) @plus(ptr addrspace(1) %env, ptr addrspace(1) %arg) gc "statepoint-example" {
entry:
  call void @sidle_gc()
  %x = load i64, ptr addrspace(1) %env
  %y = load i64, ptr addrspace(1) %arg
  %r = add i64 %x, %y
  %o = tail call ptr addrspace(1) @box(i64 %r)
  ret ptr addrspace(1) %o
}

define ptr addrspace(1) @times(ptr addrspace(1) %env, ptr addrspace(1) %arg) gc "statepoint-example" {
entry:
  %o = call ptr addrspace(1) @box(i64 0)
  %x = load i64, ptr addrspace(1) %env
  %y = load i64, ptr addrspace(1) %arg
  %r = mul i64 %x, %y
  store i64 %r, ptr addrspace(1) %o
  ret ptr addrspace(1) %o
}

define ptr addrspace(1) @fresh(ptr %allocator, ptr addrspace(1) %env) gc "statepoint-example" {
entry:
  %c = call ptr addrspace(1) %allocator(i64 1, i64 8)
  store ptr addrspace(1) %env, ptr addrspace(1) %c
  ret ptr addrspace(1) %c
}

define i32 @main() gc "statepoint-example" {
entry:
  %env = call ptr addrspace(1) @box(i64 3)
  %seed = call ptr addrspace(1) @box(i64 2)
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %acc = phi ptr addrspace(1) [ %seed, %entry ], [ %res2, %loop ]
  %k = and i64 %i, 1
  %entry.ptr = getelementptr ptr, ptr @table, i64 %k
  %code = load ptr, ptr %entry.ptr
  %closure = call ptr addrspace(1) @fresh(ptr @sidle_alloc, ptr addrspace(1) %env)
  %code.slot = getelementptr i8, ptr addrspace(1) %closure, i64 8
  store ptr %code, ptr addrspace(1) %code.slot
  call void @sidle_gc()
  %target = load ptr, ptr addrspace(1) %code.slot
  %captured = load ptr addrspace(1), ptr addrspace(1) %closure
  %res = call ptr addrspace(1) %target(ptr addrspace(1) %captured, ptr addrspace(1) %acc)
  %early = icmp slt i64 %i, 2
  %second = select i1 %early, ptr @times, ptr @plus
  %res2 = call ptr addrspace(1) %second(ptr addrspace(1) %res, ptr addrspace(1) %acc)
  %val1 = load i64, ptr addrspace(1) %res
  call void @sidle_print_i64(i64 %val1)
  %val2 = load i64, ptr addrspace(1) %res2
  call void @sidle_print_i64(i64 %val2)
  %i.next = add i64 %i, 1
  %i.more = icmp slt i64 %i.next, 4
  br i1 %i.more, label %loop, label %exit
exit:
  ret i32 0
}

;> 5
;> 10
;> 30
;> 300
;> 303
;> 603
;> 1809
;> 2412
