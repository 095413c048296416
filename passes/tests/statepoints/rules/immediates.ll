; An immediate is a base, and may wait out a safepoint as bits. What is shown to be an object may not.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_gc()
declare void @take(ptr addrspace(1))
declare void @note(i64) "gc-leaf-function"

define ptr addrspace(1) @bases(i64 %bits, i1 %c, ptr addrspace(1) %object) gc "statepoint-example" {
  %made = inttoptr i64 %bits to ptr addrspace(1)
  %next = getelementptr i8, ptr addrspace(1) %made, i64 2
  %from_null = getelementptr i16, ptr addrspace(1) null, i64 %bits
  %tagged = getelementptr i8, ptr addrspace(1) %from_null, i64 1
  store ptr addrspace(1) %next, ptr addrspace(1) %object
  call void @take(ptr addrspace(1) %tagged)
  %either = select i1 %c, ptr addrspace(1) %tagged, ptr addrspace(1) %object
  %maybe_field = getelementptr i8, ptr addrspace(1) %either, i64 8
  call void @take(ptr addrspace(1) %maybe_field) ; refused: `%maybe_field` is passed
  ret ptr addrspace(1) %either
}

define ptr addrspace(1) @arithmetic(ptr addrspace(1) %number) gc "statepoint-example" {
  %bits = ptrtoint ptr addrspace(1) %number to i64
  call void @sidle_gc()
  %more = add i64 %bits, 8
  %next = inttoptr i64 %more to ptr addrspace(1)
  ret ptr addrspace(1) %next
}

define i64 @tested_first(ptr addrspace(1) %value) gc "statepoint-example" {
entry:
  %bits = ptrtoint ptr addrspace(1) %value to i64
  call void @sidle_gc()
  %is_number = trunc i64 %bits to i1
  %back = inttoptr i64 %bits to ptr addrspace(1)
  br i1 %is_number, label %number, label %object
number:
  ret i64 %bits
object:
  %field = load i64, ptr addrspace(1) %back
  ret i64 %field
}

define i64 @dereferenced(ptr addrspace(1) %value, i1 %c) gc "statepoint-example" {
entry:
  %bits = ptrtoint ptr addrspace(1) %value to i64
  call void @sidle_gc()
  %back = inttoptr i64 %bits to ptr addrspace(1) ; refused: from before a safepoint
  br i1 %c, label %detour, label %read
detour:
  br label %read
read:
  %slot = getelementptr i8, ptr addrspace(1) %back, i64 8
  %field = load i64, ptr addrspace(1) %slot
  ret i64 %field
}

define void @allocated() gc "statepoint-example" {
  %local = alloca i64
  %new = call ptr addrspace(1) @sidle_alloc(i64 0, i64 16)
  %bits = ptrtoint ptr addrspace(1) %new to i64
  call void @note(i64 %bits)
  %at_once = inttoptr i64 %bits to ptr addrspace(1)
  %second = add i64 %bits, 8
  %inside = inttoptr i64 %second to ptr addrspace(1) ; refused: makes a derived pointer
  %odd = or i64 %bits, 1
  %immediate = inttoptr i64 %odd to ptr addrspace(1)
  %plain = inttoptr i64 %bits to ptr
  store ptr addrspace(1) %new, ptr %plain ; refused: through a plain pointer
  store i64 %bits, ptr %local
  call void @take(ptr addrspace(1) %at_once)
  call void @take(ptr addrspace(1) %inside)
  %late_immediate = inttoptr i64 %odd to ptr addrspace(1)
  %kept = load i64, ptr %local
  %through_local = inttoptr i64 %kept to ptr addrspace(1) ; refused: from before a safepoint
  %plain.bits = ptrtoint ptr %plain to i64
  %through_pointer = inttoptr i64 %plain.bits to ptr addrspace(1) ; refused: from before a safepoint
  %immediate.bits = ptrtoint ptr addrspace(1) %immediate to i64
  %untagged = and i64 %immediate.bits, -8
  %through_tag = inttoptr i64 %untagged to ptr addrspace(1) ; refused: from before a safepoint
  ret void
}

define double @beyond_repair(ptr addrspace(1) %array) gc "statepoint-example" {
entry:
  %start = ptrtoint ptr addrspace(1) %array to i64
  %start.real = uitofp i64 %start to double
  br label %loop
loop:
  %cursor = phi ptr addrspace(1) [ %array, %entry ], [ %next, %loop ]
  %next = getelementptr i8, ptr addrspace(1) %cursor, i64 1
  %more = load i1, ptr addrspace(1) %cursor
  br i1 %more, label %loop, label %exit
exit:
  %stop = ptrtoint ptr addrspace(1) %cursor to i64
  %stop.real = uitofp i64 %stop to double
  %distance = fsub double %stop.real, %start.real ; refused: beyond repair
  ret double %distance
}

@table = global [16 x ptr addrspace(1)] zeroinitializer

define i1 @hashed() gc "statepoint-example" {
  %key = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  %bits = ptrtoint ptr addrspace(1) %key to i64
  %hash = lshr i64 %bits, 60
  call void @take(ptr addrspace(1) null)
  %slot = getelementptr ptr addrspace(1), ptr @table, i64 %hash
  store ptr addrspace(1) %key, ptr %slot
  %again = lshr i64 %bits, 60
  %same = icmp eq i64 %hash, %again
  ret i1 %same
}

@saved = global i64 0

define i64 @through_memory(ptr addrspace(1) %array, i1 %c) gc "statepoint-example" {
entry:
  %start = ptrtoint ptr addrspace(1) %array to i64
  store i64 %start, ptr @saved
  %at_once = load i64, ptr @saved
  %nothing = sub i64 %start, %at_once
  br label %loop
loop:
  br i1 %c, label %loop, label %exit
exit:
  %old = load i64, ptr @saved
  %now = ptrtoint ptr addrspace(1) %array to i64
  %distance = sub i64 %now, %old ; refused: waited in memory
  call void @sidle_gc()
  %older = load i64, ptr @saved
  %has_moved = icmp ne i64 %now, %older
  %second = add i64 %older, 8
  %back = inttoptr i64 %second to ptr addrspace(1) ; refused: waited in memory
  %field = load i64, ptr addrspace(1) %back
  ret i64 %field
}
