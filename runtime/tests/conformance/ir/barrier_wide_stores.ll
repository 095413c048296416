; References enter an old object by a struct store, a vector store and a store through a select.
; Each form needs a barrier on the right object, though none is a plain store to a known base.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_gc()
declare void @sidle_print_i64(i64)

define ptr addrspace(1) @box(i64 %v) gc "statepoint-example" {
entry:
  %o = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store i64 %v, ptr addrspace(1) %o
  ret ptr addrspace(1) %o
}

define void @churn() gc "statepoint-example" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %garbage = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8000)
  store i64 -1, ptr addrspace(1) %garbage
  %i.next = add i64 %i, 1
  %i.more = icmp slt i64 %i.next, 200
  br i1 %i.more, label %loop, label %exit
exit:
  ret void
}

define void @either(i1 %c, ptr addrspace(1) %x, ptr addrspace(1) %y) gc "statepoint-example" {
entry:
  %x8 = getelementptr i8, ptr addrspace(1) %x, i64 8
  %target = select i1 %c, ptr addrspace(1) %x8, ptr addrspace(1) %y
  %young = call ptr addrspace(1) @box(i64 55)
  store ptr addrspace(1) %young, ptr addrspace(1) %target
  ret void
}

define i32 @main() gc "statepoint-example" {
entry:
  %s = call ptr addrspace(1) @sidle_alloc(i64 2, i64 8)
  %v = call ptr addrspace(1) @sidle_alloc(i64 2, i64 0)
  %x = call ptr addrspace(1) @sidle_alloc(i64 2, i64 0)
  %y = call ptr addrspace(1) @sidle_alloc(i64 1, i64 0)
  call void @sidle_gc()
  call void @sidle_gc()
  %a = call ptr addrspace(1) @box(i64 11)
  %rec = insertvalue { ptr addrspace(1), ptr addrspace(1), i64 } { ptr addrspace(1) null, ptr addrspace(1) null, i64 22 }, ptr addrspace(1) %a, 1
  store { ptr addrspace(1), ptr addrspace(1), i64 } %rec, ptr addrspace(1) %s, align 8
  call void @churn()
  %b = call ptr addrspace(1) @box(i64 33)
  %c = call ptr addrspace(1) @box(i64 44)
  %v0 = insertelement <2 x ptr addrspace(1)> poison, ptr addrspace(1) %b, i32 0
  %v1 = insertelement <2 x ptr addrspace(1)> %v0, ptr addrspace(1) %c, i32 1
  store <2 x ptr addrspace(1)> %v1, ptr addrspace(1) %v, align 8
  call void @churn()
  call void @either(i1 false, ptr addrspace(1) %x, ptr addrspace(1) %y)
  call void @churn()
  %s8 = getelementptr i8, ptr addrspace(1) %s, i64 8
  %ref1 = load ptr addrspace(1), ptr addrspace(1) %s8
  %val1 = load i64, ptr addrspace(1) %ref1
  call void @sidle_print_i64(i64 %val1)
  %s16 = getelementptr i8, ptr addrspace(1) %s, i64 16
  %val2 = load i64, ptr addrspace(1) %s16
  call void @sidle_print_i64(i64 %val2)
  %ref3 = load ptr addrspace(1), ptr addrspace(1) %v
  %val3 = load i64, ptr addrspace(1) %ref3
  call void @sidle_print_i64(i64 %val3)
  %v8 = getelementptr i8, ptr addrspace(1) %v, i64 8
  %ref4 = load ptr addrspace(1), ptr addrspace(1) %v8
  %val4 = load i64, ptr addrspace(1) %ref4
  call void @sidle_print_i64(i64 %val4)
  %ref5 = load ptr addrspace(1), ptr addrspace(1) %y
  %val5 = load i64, ptr addrspace(1) %ref5
  call void @sidle_print_i64(i64 %val5)
  ret i32 0
}

;> 11
;> 22
;> 33
;> 44
;> 55
