; Allocates nodes of two references, in chains of 64. The latest 16,384 chains are alive, so collections have work to do.
declare ptr addrspace(1) @new_node()
declare ptr addrspace(1) @sidle_alloc_refs(i64)

define i64 @run(i64 %count) {
entry:
  %chains = call ptr addrspace(1) @sidle_alloc_refs(i64 16384)
  br label %loop
loop:
  %done = phi i64 [ 0, %entry ], [ %more, %loop ], [ %more, %keep ]
  %last = phi ptr addrspace(1) [ null, %entry ], [ %node, %loop ], [ null, %keep ]
  %node = call ptr addrspace(1) @new_node()
  store ptr addrspace(1) %last, ptr addrspace(1) %node
  %more = add i64 %done, 1
  %place = and i64 %more, 63
  %is_whole = icmp eq i64 %place, 0
  br i1 %is_whole, label %keep, label %loop
keep:
  %number = lshr i64 %more, 6
  %index = and i64 %number, 16383
  %slot = getelementptr ptr addrspace(1), ptr addrspace(1) %chains, i64 %index
  store ptr addrspace(1) %node, ptr addrspace(1) %slot
  %goes_on = icmp ult i64 %more, %count
  br i1 %goes_on, label %loop, label %exit
exit:
  ret i64 %count
}
