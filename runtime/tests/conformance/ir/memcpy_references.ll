; References that `llvm.memcpy` puts into an old object keep their young targets alive.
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

define void @fill(ptr addrspace(1) %old) noinline gc "statepoint-example" {
  %first = call ptr addrspace(1) @box(i64 11)
  %second = call ptr addrspace(1) @box(i64 22)
  %pair = call ptr addrspace(1) @sidle_alloc(i64 2, i64 0)
  %pair.second = getelementptr i8, ptr addrspace(1) %pair, i64 8
  store ptr addrspace(1) %first, ptr addrspace(1) %pair
  store ptr addrspace(1) %second, ptr addrspace(1) %pair.second
  call void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) %old, ptr addrspace(1) %pair, i64 16, i1 false)
  ret void
}

define i32 @main() gc "statepoint-example" {
  %old = call ptr addrspace(1) @sidle_alloc(i64 2, i64 0)
  call void @sidle_gc()
  call void @sidle_gc()
  call void @fill(ptr addrspace(1) %old)
  call void @churn()
  %first = load ptr addrspace(1), ptr addrspace(1) %old
  %first.value = load i64, ptr addrspace(1) %first
  call void @sidle_print_i64(i64 %first.value)
  %old.second = getelementptr i8, ptr addrspace(1) %old, i64 8
  %second = load ptr addrspace(1), ptr addrspace(1) %old.second
  %second.value = load i64, ptr addrspace(1) %second
  call void @sidle_print_i64(i64 %second.value)
  ret i32 0
}

;> 11
;> 22
