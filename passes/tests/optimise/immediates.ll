; passes: simplify,scalar-replace,early-cse,licm,dce
; Tags fold where they are known. No other cast of a reference is folded or moved, and no allocation comes between two.

declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare i64 @sidle_tag(ptr addrspace(1))
declare void @show(...)
declare void @keep(ptr addrspace(1))
declare void @collect()

define void @made(i64 %number) gc "statepoint-example" {
  %doubled = shl i64 %number, 1
  %bits = or i64 %doubled, 1
  %cast = inttoptr i64 %bits to ptr addrspace(1)
  %offset = getelementptr i8, ptr addrspace(1) null, i64 %bits
  call void @collect()
  %cast.bits = ptrtoint ptr addrspace(1) %cast to i64
  %offset.bits = ptrtoint ptr addrspace(1) %offset to i64
  %is_integer = trunc i64 %cast.bits to i1
  %is_null = icmp eq ptr addrspace(1) %offset, null
  %base = call ptr addrspace(1) @llvm.experimental.gc.get.pointer.base.p1.p1(ptr addrspace(1) %offset)
  %distance = call i64 @llvm.experimental.gc.get.pointer.offset.p1(ptr addrspace(1) %offset)
  call void (...) @show(i64 %cast.bits, i64 %offset.bits, i1 %is_integer, i1 %is_null, ptr addrspace(1) %base, i64 %distance)
  ret void
}

define i64 @new_object() gc "statepoint-example" {
  %object = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  %bits = ptrtoint ptr addrspace(1) %object to i64
  %low = and i64 %bits, 7
  %tag = call i64 @sidle_tag(ptr addrspace(1) %object)
  %both = or i64 %low, %tag
  ret i64 %both
}

define i64 @may_be_an_object(i64 %bits) gc "statepoint-example" {
  %value = inttoptr i64 %bits to ptr addrspace(1)
  call void @collect()
  %now = ptrtoint ptr addrspace(1) %value to i64
  ret i64 %now
}

define ptr addrspace(1) @masked_is_derived(ptr addrspace(1) %pointer) gc "statepoint-example" {
  %masked = call ptr addrspace(1) @llvm.ptrmask.p1.i64(ptr addrspace(1) %pointer, i64 -16)
  %base = call ptr addrspace(1) @llvm.experimental.gc.get.pointer.base.p1.p1(ptr addrspace(1) %masked)
  ret ptr addrspace(1) %base
}

define void @guarded(i64 %bits, i1 %is_small, ptr addrspace(1) %other, ptr addrspace(1) %slot, i1 %again) gc "statepoint-example" {
entry:
  br label %loop
loop:
  br i1 %is_small, label %small, label %latch
small:
  %immediate = getelementptr i8, ptr addrspace(1) null, i64 %bits
  %either = select i1 %again, ptr addrspace(1) %immediate, ptr addrspace(1) %other
  store ptr addrspace(1) %either, ptr addrspace(1) %slot
  br label %latch
latch:
  br i1 %again, label %loop, label %done
done:
  ret void
}

define i64 @difference(ptr addrspace(1) %array, ptr addrspace(1) %end, i1 %shows) gc "statepoint-example" {
entry:
  %object = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  %start = ptrtoint ptr addrspace(1) %array to i64
  br i1 %shows, label %show, label %done
show:
  %stop = ptrtoint ptr addrspace(1) %end to i64
  %distance = sub i64 %stop, %start
  call void @keep(ptr addrspace(1) %object)
  ret i64 %distance
done:
  ret i64 0
}

; Only the tag crosses the edge, so the allocation moves.
define i64 @tag_only(ptr addrspace(1) %value, i1 %shows) gc "statepoint-example" {
entry:
  %object = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  %bits = ptrtoint ptr addrspace(1) %value to i64
  br i1 %shows, label %show, label %done
show:
  %tag = and i64 %bits, 7
  call void @keep(ptr addrspace(1) %object)
  ret i64 %tag
done:
  ret i64 0
}
