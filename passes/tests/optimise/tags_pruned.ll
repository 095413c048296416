; passes: simplify,prune-tags,simplify,dce,simplify-cfg

; One test of the argument is left. The counter starts as an integer and stays one.
define ptr addrspace(1) @count_to(ptr addrspace(1) %limit) gc "statepoint-example" {
entry:
  %limit.bits = ptrtoint ptr addrspace(1) %limit to i64
  %limit.tag = and i64 %limit.bits, 1
  %is_object = icmp eq i64 %limit.tag, 0
  br i1 %is_object, label %fail, label %loop
loop:
  %counter = phi ptr addrspace(1) [ inttoptr (i64 1 to ptr addrspace(1)), %entry ], [ %next, %step ]
  %bits = ptrtoint ptr addrspace(1) %counter to i64
  %again = ptrtoint ptr addrspace(1) %limit to i64
  %both = and i64 %bits, %again
  %are_integers = trunc i64 %both to i1
  br i1 %are_integers, label %step, label %fail
step:
  %number = ashr i64 %bits, 1
  %shifted = shl i64 %number, 1
  %retagged = or i64 %shifted, 1
  %sum = add i64 %retagged, 2
  %next = inttoptr i64 %sum to ptr addrspace(1)
  %next.bits = ptrtoint ptr addrspace(1) %next to i64
  %more = icmp slt i64 %next.bits, %again
  br i1 %more, label %loop, label %done
done:
  ret ptr addrspace(1) %next
fail:
  ret ptr addrspace(1) null
}

; A tag that is not 3 may be any other, so the second test stays.
define i1 @not_that_tag(ptr addrspace(1) %value) gc "statepoint-example" {
entry:
  %bits = ptrtoint ptr addrspace(1) %value to i64
  %tag = and i64 %bits, 3
  %is_three = icmp eq i64 %tag, 3
  br i1 %is_three, label %three, label %other
three:
  %is_odd = trunc i64 %bits to i1
  ret i1 %is_odd
other:
  %may_be_odd = trunc i64 %bits to i1
  ret i1 %may_be_odd
}
