; A weak holder whose word has been zeroed may be set again, and gives its new target after the heap is compacted.
declare void @sidle_weak_set(ptr addrspace(1), ptr addrspace(1))
declare ptr addrspace(1) @sidle_weak_get(ptr addrspace(1))
declare void @sidle_keep_alive(ptr addrspace(1))
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare ptr addrspace(1) @sidle_alloc_refs(i64)
declare void @sidle_gc()
declare void @sidle_print_i64(i64)

define void @show(ptr addrspace(1) %holder) noinline gc "statepoint-example" {
entry:
  %target = call ptr addrspace(1) @sidle_weak_get(ptr addrspace(1) %holder)
  %is_cleared = icmp eq ptr addrspace(1) %target, null
  br i1 %is_cleared, label %print, label %read
read:
  %held = load i64, ptr addrspace(1) %target
  br label %print
print:
  %value = phi i64 [ -1, %entry ], [ %held, %read ]
  call void @sidle_print_i64(i64 %value)
  ret void
}

define i32 @main() gc "statepoint-example" {
entry:
  %holder = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  %blocks = call ptr addrspace(1) @sidle_alloc_refs(i64 600)
  br label %fill
fill:
  %index = phi i64 [ 0, %entry ], [ %index.next, %fill ]
  %block = call ptr addrspace(1) @sidle_alloc(i64 0, i64 4000)
  store i64 %index, ptr addrspace(1) %block
  %slot = getelementptr ptr addrspace(1), ptr addrspace(1) %blocks, i64 %index
  store ptr addrspace(1) %block, ptr addrspace(1) %slot
  %index.next = add i64 %index, 1
  %is_full = icmp eq i64 %index.next, 600
  br i1 %is_full, label %point, label %fill
point:
  call void @sidle_weak_set(ptr addrspace(1) %holder, ptr addrspace(1) %block)
  call void @sidle_gc()
  call void @show(ptr addrspace(1) %holder)
  store i64 0, ptr addrspace(1) %holder
  %middle = getelementptr ptr addrspace(1), ptr addrspace(1) %blocks, i64 301
  %target = load ptr addrspace(1), ptr addrspace(1) %middle
  call void @sidle_weak_set(ptr addrspace(1) %holder, ptr addrspace(1) %target)
  br label %thin
thin:
  %even = phi i64 [ 0, %point ], [ %even.next, %thin ]
  %dropped = getelementptr ptr addrspace(1), ptr addrspace(1) %blocks, i64 %even
  store ptr addrspace(1) null, ptr addrspace(1) %dropped
  %even.next = add i64 %even, 2
  %is_thinned = icmp eq i64 %even.next, 600
  br i1 %is_thinned, label %exit, label %thin
exit:
  call void @sidle_gc()
  call void @show(ptr addrspace(1) %holder)
  call void @sidle_keep_alive(ptr addrspace(1) %blocks)
  ret i32 0
}

;> 599
;> 301
