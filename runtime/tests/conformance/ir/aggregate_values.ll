; First-class structs and arrays holding references are returned, passed, merged and kept across calls.
; The references inside them, one of them derived, must move although no scalar names them.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_gc()
declare void @sidle_print_i64(i64)
%pair = type { ptr addrspace(1), i64, [2 x ptr addrspace(1)] }

define ptr addrspace(1) @box(i64 %v) gc "statepoint-example" {
entry:
  %o = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store i64 %v, ptr addrspace(1) %o
  ret ptr addrspace(1) %o
}

define %pair @make(i64 %n) gc "statepoint-example" {
entry:
  %a = call ptr addrspace(1) @box(i64 %n)
  %n1 = add i64 %n, 1
  %b = call ptr addrspace(1) @box(i64 %n1)
  %s0 = insertvalue %pair zeroinitializer, ptr addrspace(1) %a, 0
  %s1 = insertvalue %pair %s0, i64 %n, 1
  %s2 = insertvalue %pair %s1, ptr addrspace(1) %b, 2, 1
  call void @sidle_gc()
  ret %pair %s2
}

define void @dump(%pair %s) gc "statepoint-example" {
entry:
  %n = extractvalue %pair %s, 1
  call void @sidle_print_i64(i64 %n)
  %a = extractvalue %pair %s, 0
  %val1 = load i64, ptr addrspace(1) %a
  call void @sidle_print_i64(i64 %val1)
  %arr = extractvalue %pair %s, 2
  call void @sidle_gc()
  %b = extractvalue [2 x ptr addrspace(1)] %arr, 1
  %val2 = load i64, ptr addrspace(1) %b
  call void @sidle_print_i64(i64 %val2)
  ret void
}

define i32 @main() gc "statepoint-example" {
entry:
  %x = call %pair @make(i64 10)
  %y = call %pair @make(i64 20)
  %big = call ptr addrspace(1) @sidle_alloc(i64 0, i64 24)
  %big16 = getelementptr i8, ptr addrspace(1) %big, i64 16
  store i64 99, ptr addrspace(1) %big16
  %view = insertvalue { ptr addrspace(1), i32 } { ptr addrspace(1) null, i32 8 }, ptr addrspace(1) %big16, 0
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %s = phi %pair [ %x, %entry ], [ %t, %loop ]
  %t = phi %pair [ %y, %entry ], [ %s, %loop ]
  call void @dump(%pair %s)
  %i.next = add i64 %i, 1
  %i.more = icmp slt i64 %i.next, 3
  br i1 %i.more, label %loop, label %exit
exit:
  %inside = extractvalue { ptr addrspace(1), i32 } %view, 0
  %val1 = load i64, ptr addrspace(1) %inside
  call void @sidle_print_i64(i64 %val1)
  ret i32 0
}

;> 10
;> 10
;> 11
;> 20
;> 20
;> 21
;> 10
;> 10
;> 11
;> 99
