; passes: early-cse,gvn-hoist,newgvn
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare i64 @sidle_tag(ptr addrspace(1))
declare void @use(ptr addrspace(1), i64, i64)

; No call can reach %own, so it holds 0 and 5. The two allocations and the two addresses stay apart.
define void @fresh(ptr addrspace(1) %old) gc "statepoint-example" {
  %before = ptrtoint ptr addrspace(1) %old to i64
  %own = call ptr addrspace(1) @sidle_alloc(i64 0, i64 16)
  %given = call ptr addrspace(1) @sidle_alloc(i64 0, i64 16)
  %second = getelementptr i64, ptr addrspace(1) %own, i64 1
  store i64 5, ptr addrspace(1) %second
  %after = ptrtoint ptr addrspace(1) %old to i64
  call void @use(ptr addrspace(1) %given, i64 %before, i64 %after)
  %zero = load i64, ptr addrspace(1) %own
  %five = load i64, ptr addrspace(1) %second
  %unknown = load i64, ptr addrspace(1) %given
  %sum = add i64 %zero, %five
  call void @use(ptr addrspace(1) %old, i64 %sum, i64 %unknown)
  ret void
}

; A base is not replaced by a derived pointer that equals it, and a header is not read before the call that guards it.
define i64 @guarded(ptr addrspace(1) %a, ptr addrspace(1) %b) gc "statepoint-example" {
entry:
  %end = getelementptr i8, ptr addrspace(1) %a, i64 16
  %meet = icmp eq ptr addrspace(1) %b, %end
  br i1 %meet, label %equal, label %other
equal:
  call void @use(ptr addrspace(1) %b, i64 0, i64 0)
  %late = call i64 @sidle_tag(ptr addrspace(1) %b)
  ret i64 %late
other:
  %early = call i64 @sidle_tag(ptr addrspace(1) %b)
  ret i64 %early
}

; The store is beside the load in one iteration, but the next iteration loads what it stored.
define i64 @next_turn(ptr %array, i64 %n) {
entry:
  store i64 1, ptr %array
  br label %head
head:
  %i = phi i64 [ 0, %entry ], [ %next, %head ]
  %here = getelementptr i64, ptr %array, i64 %i
  %seen = load i64, ptr %here
  %next = add i64 %i, 1
  %there = getelementptr i64, ptr %array, i64 %next
  store i64 %n, ptr %there
  %again = load i64, ptr %here
  %more = icmp slt i64 %next, %n
  br i1 %more, label %head, label %exit
exit:
  ret i64 %again
}
