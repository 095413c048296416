; Two invokes that return normally share both successors, and their results meet in a phi.
; Relocations and results belong on the edges, which must be split first.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_gc()
declare void @sidle_print_i64(i64)

define ptr addrspace(1) @box(i64 %v) gc "statepoint-example" {
entry:
  %o = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store i64 %v, ptr addrspace(1) %o
  ret ptr addrspace(1) %o
}

define i32 @personality() gc "statepoint-example" {
entry:
  ret i32 0
}

define void @run(i1 %c) gc "statepoint-example" personality ptr @personality {
entry:
  %keep = call ptr addrspace(1) @sidle_alloc(i64 0, i64 24)
  %k8 = getelementptr i8, ptr addrspace(1) %keep, i64 8
  %k16 = getelementptr i8, ptr addrspace(1) %keep, i64 16
  store i64 81, ptr addrspace(1) %k8
  store i64 82, ptr addrspace(1) %k16
  br i1 %c, label %left, label %right
left:
  %x = invoke ptr addrspace(1) @box(i64 1) to label %join unwind label %pad
right:
  %y = invoke ptr addrspace(1) @box(i64 2) to label %join unwind label %pad
join:
  %got = phi ptr addrspace(1) [ %x, %left ], [ %y, %right ]
  %inner = phi ptr addrspace(1) [ %k8, %left ], [ %k16, %right ]
  invoke void @sidle_gc() to label %done unwind label %pad
done:
  %val1 = load i64, ptr addrspace(1) %got
  call void @sidle_print_i64(i64 %val1)
  %val2 = load i64, ptr addrspace(1) %inner
  call void @sidle_print_i64(i64 %val2)
  ret void
pad:
  %lp = landingpad { ptr, i32 } cleanup
  %val3 = load i64, ptr addrspace(1) %k8
  call void @sidle_print_i64(i64 %val3)
  ret void
}

define i32 @main() gc "statepoint-example" {
entry:
  call void @run(i1 true)
  call void @run(i1 false)
  ret i32 0
}

;> 1
;> 81
;> 2
;> 82
