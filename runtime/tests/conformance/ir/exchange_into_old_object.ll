; A young reference that `atomicrmw` or `cmpxchg` puts into an old object or a global stays alive.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_gc()
declare void @sidle_print_i64(i64)

@cell = global ptr addrspace(1) null

define ptr addrspace(1) @box(i64 %value) noinline gc "statepoint-example" {
  %object = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store i64 %value, ptr addrspace(1) %object
  ret ptr addrspace(1) %object
}

define void @show(ptr addrspace(1) %box) noinline gc "statepoint-example" {
  %value = load i64, ptr addrspace(1) %box
  call void @sidle_print_i64(i64 %value)
  ret void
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
  %was = atomicrmw xchg ptr addrspace(1) %old, ptr addrspace(1) %first seq_cst
  %second = call ptr addrspace(1) @box(i64 22)
  %old.second = getelementptr i8, ptr addrspace(1) %old, i64 8
  %in_object = cmpxchg ptr addrspace(1) %old.second, ptr addrspace(1) null, ptr addrspace(1) %second seq_cst seq_cst
  %third = call ptr addrspace(1) @box(i64 33)
  %in_global = cmpxchg ptr @cell, ptr addrspace(1) null, ptr addrspace(1) %third seq_cst seq_cst
  ret void
}

define i32 @main() gc "statepoint-example" {
  %old = call ptr addrspace(1) @sidle_alloc(i64 2, i64 0)
  call void @sidle_gc()
  call void @sidle_gc()
  call void @fill(ptr addrspace(1) %old)
  call void @churn()
  %first = load ptr addrspace(1), ptr addrspace(1) %old
  call void @show(ptr addrspace(1) %first)
  %old.second = getelementptr i8, ptr addrspace(1) %old, i64 8
  %second = load ptr addrspace(1), ptr addrspace(1) %old.second
  call void @show(ptr addrspace(1) %second)
  %third = load ptr addrspace(1), ptr @cell
  call void @show(ptr addrspace(1) %third)
  ret i32 0
}

;> 11
;> 22
;> 33
