; The smallest useful front end: build a list on the collected heap, then add it up.
; Nothing here mentions the collector. Try `sidle run --gc semispace --gc-stress --stats` on it.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_print_i64(i64)

; A node is one traced slot, `next`, and then eight untraced bytes, `value`.
define ptr addrspace(1) @push(ptr addrspace(1) %next, i64 %value) gc "statepoint-example" {
  %node = call ptr addrspace(1) @sidle_alloc(i64 1, i64 8) ; may move %next
  store ptr addrspace(1) %next, ptr addrspace(1) %node
  %field = getelementptr i8, ptr addrspace(1) %node, i64 8
  store i64 %value, ptr addrspace(1) %field
  ret ptr addrspace(1) %node
}

define i32 @main() gc "statepoint-example" {
entry:
  br label %build
build:
  %count = phi i64 [ 1, %entry ], [ %count.next, %build ]
  %rest = phi ptr addrspace(1) [ null, %entry ], [ %list, %build ]
  %list = call ptr addrspace(1) @push(ptr addrspace(1) %rest, i64 %count)
  %count.next = add i64 %count, 1
  %full = icmp eq i64 %count, 100
  br i1 %full, label %walk, label %build
walk:
  %node = phi ptr addrspace(1) [ %list, %build ], [ %next, %walk ]
  %sum = phi i64 [ 0, %build ], [ %sum.next, %walk ]
  %field = getelementptr i8, ptr addrspace(1) %node, i64 8
  %value = load i64, ptr addrspace(1) %field
  %sum.next = add i64 %sum, %value
  %next = load ptr addrspace(1), ptr addrspace(1) %node
  %done = icmp eq ptr addrspace(1) %next, null
  br i1 %done, label %exit, label %walk
exit:
  call void @sidle_print_i64(i64 %sum.next)
  ret i32 0
}
