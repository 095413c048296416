; `llvm.memmove` shifts a young reference along an old array, to a slot that no store has named.
declare ptr addrspace(1) @sidle_alloc_refs(i64)
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_gc()
declare void @sidle_print_i64(i64)

define ptr addrspace(1) @box(i64 %value) noinline gc "statepoint-example" {
  %object = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store i64 %value, ptr addrspace(1) %object
  ret ptr addrspace(1) %object
}

; Fills a small nursery several times over.
define void @churn() noinline gc "statepoint-example" {
entry:
  br label %loop
loop:
  %turn = phi i64 [ 0, %entry ], [ %next, %loop ]
  %garbage = call ptr addrspace(1) @sidle_alloc(i64 0, i64 2400)
  call void @llvm.memset.p1.i64(ptr addrspace(1) %garbage, i8 -1, i64 2400, i1 true)
  %next = add i64 %turn, 1
  %more = icmp ult i64 %next, 200
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @insert_and_shift(ptr addrspace(1) %array, i64 %places) noinline gc "statepoint-example" {
  %young = call ptr addrspace(1) @box(i64 33)
  store ptr addrspace(1) %young, ptr addrspace(1) %array
  %to = getelementptr ptr addrspace(1), ptr addrspace(1) %array, i64 %places
  %slots = sub i64 400, %places
  %bytes = mul i64 %slots, 8
  call void @llvm.memmove.p1.p1.i64(ptr addrspace(1) %to, ptr addrspace(1) %array, i64 %bytes, i1 false)
  store ptr addrspace(1) null, ptr addrspace(1) %array
  ret void
}

define i32 @main() gc "statepoint-example" {
  %array = call ptr addrspace(1) @sidle_alloc_refs(i64 400)
  call void @sidle_gc()
  call void @sidle_gc()
  call void @insert_and_shift(ptr addrspace(1) %array, i64 150)
  call void @churn()
  %slot = getelementptr ptr addrspace(1), ptr addrspace(1) %array, i64 150
  %moved = load ptr addrspace(1), ptr addrspace(1) %slot
  %value = load i64, ptr addrspace(1) %moved
  call void @sidle_print_i64(i64 %value)
  ret i32 0
}

;> 33
