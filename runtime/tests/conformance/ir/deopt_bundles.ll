; Calls carry deopt bundles with bases, a derived pointer, duplicates, constants and plain numbers.
; Bundle operands must not disturb the relocation of the same values, or be traced when they are not references.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_gc()
declare void @sidle_print_i64(i64)

define ptr addrspace(1) @box(i64 %v) gc "statepoint-example" {
entry:
  %o = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store i64 %v, ptr addrspace(1) %o
  ret ptr addrspace(1) %o
}

define i64 @bump(ptr addrspace(1) %o) gc "statepoint-example" {
entry:
  call void @sidle_gc() [ "deopt"(ptr addrspace(1) %o, i32 1) ]
  %v = load i64, ptr addrspace(1) %o
  %w = add i64 %v, 1
  store i64 %w, ptr addrspace(1) %o
  ret i64 %w
}

define i32 @main() gc "statepoint-example" {
entry:
  %a = call ptr addrspace(1) @box(i64 5)
  %only = call ptr addrspace(1) @box(i64 6)
  %arr = call ptr addrspace(1) @sidle_alloc(i64 0, i64 32) [ "deopt"(ptr addrspace(1) %only, ptr addrspace(1) %a) ]
  %start = getelementptr i8, ptr addrspace(1) %arr, i64 8
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %cursor = phi ptr addrspace(1) [ %start, %entry ], [ %ahead, %loop ]
  %real = sitofp i64 %i to double
  %n = call i64 @bump(ptr addrspace(1) %a) [ "deopt"(i64 %i, ptr addrspace(1) %cursor, ptr addrspace(1) %a, ptr addrspace(1) %a, ptr addrspace(1) null, double %real, i64 140737488355320, ptr addrspace(1) %only) ]
  store i64 %n, ptr addrspace(1) %cursor
  %ahead = getelementptr i8, ptr addrspace(1) %cursor, i64 8
  call void @sidle_gc() [ "deopt"() ]
  %val1 = load i64, ptr addrspace(1) %cursor
  call void @sidle_print_i64(i64 %val1)
  %i.next = add i64 %i, 1
  %i.more = icmp slt i64 %i.next, 3
  br i1 %i.more, label %loop, label %exit
exit:
  %val2 = load i64, ptr addrspace(1) %start
  call void @sidle_print_i64(i64 %val2)
  %val3 = load i64, ptr addrspace(1) %a
  call void @sidle_print_i64(i64 %val3)
  ret i32 0
}

;> 6
;> 7
;> 8
;> 6
;> 8
