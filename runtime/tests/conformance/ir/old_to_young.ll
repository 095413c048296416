; Young objects are stored into one that was promoted between its allocation and its first store.
; The slots are far apart and reached by a cursor; garbage then forces collections that rely on the barrier.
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
  %i.more = icmp slt i64 %i.next, 150
  br i1 %i.more, label %loop, label %exit
exit:
  ret void
}

define i32 @main() gc "statepoint-example" {
entry:
  %old = call ptr addrspace(1) @sidle_alloc(i64 520, i64 0)
  call void @sidle_gc()
  call void @sidle_gc()
  br label %store
store:
  %i = phi i64 [ 0, %entry ], [ %i.next, %store ]
  %slot = phi ptr addrspace(1) [ %old, %entry ], [ %further, %store ]
  %tag = add i64 %i, 800
  %leaf = call ptr addrspace(1) @box(i64 %tag)
  %young = call ptr addrspace(1) @sidle_alloc(i64 1, i64 0)
  store ptr addrspace(1) %leaf, ptr addrspace(1) %young
  store ptr addrspace(1) null, ptr addrspace(1) %slot
  store ptr addrspace(1) %young, ptr addrspace(1) %slot
  call void @churn()
  %further = getelementptr i8, ptr addrspace(1) %slot, i64 1384
  %i.next = add i64 %i, 1
  %i.more = icmp slt i64 %i.next, 4
  br i1 %i.more, label %store, label %read
read:
  %j = phi i64 [ 0, %store ], [ %j.next, %read ]
  %index = mul i64 %j, 173
  %from = getelementptr ptr addrspace(1), ptr addrspace(1) %old, i64 %index
  %child = load ptr addrspace(1), ptr addrspace(1) %from
  %ref1 = load ptr addrspace(1), ptr addrspace(1) %child
  %val1 = load i64, ptr addrspace(1) %ref1
  call void @sidle_print_i64(i64 %val1)
  %j.next = add i64 %j, 1
  %j.more = icmp slt i64 %j.next, 4
  br i1 %j.more, label %read, label %exit
exit:
  ret i32 0
}

;> 800
;> 801
;> 802
;> 803
