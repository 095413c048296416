; What a compiler of its own might emit for libsidle.a. LLVM's opt and llc make the object, and Sidle's compiler never runs.
; So the barrier and the poll are written out, and only LLVM's rewrite-statepoints-for-gc is left to do.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_store(ptr addrspace(1), ptr addrspace(1)) "gc-leaf-function"
declare void @sidle_poll()

; A list is one traced slot, which holds its first node.
define ptr addrspace(1) @list_new() uwtable gc "statepoint-example" {
  %list = call ptr addrspace(1) @sidle_alloc(i64 1, i64 0)
  ret ptr addrspace(1) %list
}

; A node is one traced slot, `next`, and then eight untraced bytes, `value`.
define void @list_push(ptr addrspace(1) %list, i64 %value) uwtable gc "statepoint-example" {
  %node = call ptr addrspace(1) @sidle_alloc(i64 1, i64 8) ; may move %list
  %next = load ptr addrspace(1), ptr addrspace(1) %list
  call void @sidle_store(ptr addrspace(1) %node, ptr addrspace(1) %next)
  %field = getelementptr i8, ptr addrspace(1) %node, i64 8
  store i64 %value, ptr addrspace(1) %field
  call void @sidle_store(ptr addrspace(1) %list, ptr addrspace(1) %node) ; the list may be old by now
  ret void
}

define i64 @list_sum(ptr addrspace(1) %list) uwtable gc "statepoint-example" {
entry:
  br label %test
test:
  %slot = phi ptr addrspace(1) [ %list, %entry ], [ %node, %add ]
  %sum = phi i64 [ 0, %entry ], [ %sum.next, %add ]
  %node = load ptr addrspace(1), ptr addrspace(1) %slot
  %done = icmp eq ptr addrspace(1) %node, null
  br i1 %done, label %exit, label %add
add:
  call void @sidle_poll() ; the loop allocates nothing, and another thread may want to collect
  %field = getelementptr i8, ptr addrspace(1) %node, i64 8
  %value = load i64, ptr addrspace(1) %field
  %sum.next = add i64 %sum, %value
  br label %test
exit:
  ret i64 %sum
}
