; A barrier is left out only for a constant value, or for a small object with no safepoint since its allocation.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_gc()
declare ptr addrspace(1) @sidle_alloc_refs(i64)

@global = global ptr addrspace(1) null

define void @kinds_of_store(ptr addrspace(1) %old, ptr addrspace(1) %value, <2 x ptr addrspace(1)> %lanes, { i64, ptr addrspace(1) } %pair) gc "statepoint-example" {
entry:
  store ptr addrspace(1) %value, ptr addrspace(1) %old ; barrier
  store <2 x ptr addrspace(1)> %lanes, ptr addrspace(1) %old ; barrier
  store { i64, ptr addrspace(1) } %pair, ptr addrspace(1) %old ; barrier
  %swapped = atomicrmw xchg ptr addrspace(1) %old, ptr addrspace(1) %value seq_cst ; barrier
  %outcome = cmpxchg ptr addrspace(1) %old, ptr addrspace(1) null, ptr addrspace(1) %value seq_cst seq_cst ; barrier
  store ptr addrspace(1) null, ptr addrspace(1) %old
  store i64 1, ptr addrspace(1) %old
  store ptr addrspace(1) %value, ptr @global
  ret void
}

define void @young_objects(i1 %c, ptr addrspace(1) %value, i64 %n) gc "statepoint-example" {
entry:
  %small = call ptr addrspace(1) @sidle_alloc(i64 2, i64 0)
  %field = getelementptr i8, ptr addrspace(1) %small, i64 8
  store ptr addrspace(1) %value, ptr addrspace(1) %field
  %either = select i1 %c, ptr addrspace(1) %field, ptr addrspace(1) %value
  store ptr addrspace(1) %value, ptr addrspace(1) %either ; barrier
  %largest = call ptr addrspace(1) @sidle_alloc_refs(i64 511)
  store ptr addrspace(1) %value, ptr addrspace(1) %largest
  store ptr addrspace(1) %largest, ptr addrspace(1) %field ; barrier
  %large = call ptr addrspace(1) @sidle_alloc_refs(i64 512)
  store ptr addrspace(1) %value, ptr addrspace(1) %large ; barrier
  %unknown = call ptr addrspace(1) @sidle_alloc_refs(i64 %n)
  store ptr addrspace(1) %value, ptr addrspace(1) %unknown ; barrier
  ret void
}

define void @safepoint_on_one_path(i1 %c, ptr addrspace(1) %value) gc "statepoint-example" {
entry:
  %new = call ptr addrspace(1) @sidle_alloc(i64 1, i64 0)
  br i1 %c, label %collect, label %join
collect:
  store ptr addrspace(1) %value, ptr addrspace(1) %new
  call void @sidle_gc()
  br label %join
join:
  store ptr addrspace(1) %value, ptr addrspace(1) %new ; barrier
  ret void
}

define void @poll_in_the_loop(ptr addrspace(1) %value) gc "statepoint-example" {
entry:
  %new = call ptr addrspace(1) @sidle_alloc(i64 1, i64 0)
  br label %loop
loop:
  store ptr addrspace(1) %value, ptr addrspace(1) %new ; barrier
  br label %loop
}
