; Integers that are made from references, and references that are made from integers.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_gc()
declare void @sidle_print_i64(i64)

@turns = global i64 5000

define ptr addrspace(1) @box(i64 %value) noinline gc "statepoint-example" {
  %object = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store i64 %value, ptr addrspace(1) %object
  ret ptr addrspace(1) %object
}

define i64 @bits(ptr addrspace(1) %value) noinline gc "statepoint-example" {
  %bits = ptrtoint ptr addrspace(1) %value to i64
  ret i64 %bits
}

define i64 @incremented(ptr addrspace(1) %number) noinline gc "statepoint-example" {
  %bits = ptrtoint ptr addrspace(1) %number to i64
  %more = add i64 %bits, 8
  %sum = inttoptr i64 %more to ptr addrspace(1)
  call void @sidle_gc()
  %result = call i64 @bits(ptr addrspace(1) %sum)
  ret i64 %result
}

define i64 @masked(ptr addrspace(1) %number) noinline gc "statepoint-example" {
  %untagged = call ptr addrspace(1) @llvm.ptrmask.p1.i64(ptr addrspace(1) %number, i64 -8)
  %result = call i64 @bits(ptr addrspace(1) %untagged)
  ret i64 %result
}

; One cast gives a number on one path, and a field on the other.
define i64 @either(ptr addrspace(1) %value) noinline gc "statepoint-example" {
entry:
  %bits = ptrtoint ptr addrspace(1) %value to i64
  %more = add i64 %bits, 8
  %sum = inttoptr i64 %more to ptr addrspace(1)
  %is_number = trunc i64 %bits to i1
  br i1 %is_number, label %number, label %object
number:
  %result = call i64 @bits(ptr addrspace(1) %sum)
  ret i64 %result
object:
  call void @sidle_gc()
  %field = load i64, ptr addrspace(1) %sum
  ret i64 %field
}

define i64 @hashes_agree(ptr addrspace(1) %first, ptr addrspace(1) %second) noinline gc "statepoint-example" {
entry:
  %field = load volatile i64, ptr addrspace(1) %first
  %before = ptrtoint ptr addrspace(1) %first to i64
  %high = lshr i64 %before, 4
  %hash = xor i64 %high, %before
  br label %loop
loop:
  %turn = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add i64 %turn, 1
  %turns = load volatile i64, ptr @turns
  %more = icmp ult i64 %next, %turns
  br i1 %more, label %loop, label %exit
exit:
  %after = ptrtoint ptr addrspace(1) %second to i64
  %high.after = lshr i64 %after, 4
  %hash.after = xor i64 %high.after, %after
  %same = icmp eq i64 %hash, %hash.after
  %result = zext i1 %same to i64
  ret i64 %result
}

define i64 @shifted(ptr addrspace(1) %first, ptr addrspace(1) %second) noinline gc "statepoint-example" {
entry:
  %start = ptrtoint ptr addrspace(1) %first to i64
  %from = ashr i64 %start, 3
  br label %loop
loop:
  %turn = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add i64 %turn, 1
  %turns = load volatile i64, ptr @turns
  %more = icmp ult i64 %next, %turns
  br i1 %more, label %loop, label %exit
exit:
  %base = ptrtoint ptr addrspace(1) %second to i64
  %stop = add i64 %base, 16
  %to = ashr i64 %stop, 3
  %result = sub i64 %to, %from
  ret i64 %result
}

define i64 @indexed(ptr addrspace(1) %index, ptr addrspace(1) %object) noinline gc "statepoint-example" {
entry:
  %tagged = ptrtoint ptr addrspace(1) %index to i64
  %number = ashr i64 %tagged, 3
  %bytes = shl i64 %number, 3
  %base = ptrtoint ptr addrspace(1) %object to i64
  %address = add i64 %bytes, %base
  br label %loop
loop:
  %turn = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add i64 %turn, 1
  %turns = load volatile i64, ptr @turns
  %more = icmp ult i64 %next, %turns
  br i1 %more, label %loop, label %exit
exit:
  %field = inttoptr i64 %address to ptr addrspace(1)
  %result = load i64, ptr addrspace(1) %field
  ret i64 %result
}

define i64 @loaded_as_word(ptr addrspace(1) %holder) noinline gc "statepoint-example" {
entry:
  %word = load i64, ptr addrspace(1) %holder
  br label %loop
loop:
  %turn = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add i64 %turn, 1
  %turns = load volatile i64, ptr @turns
  %more = icmp ult i64 %next, %turns
  br i1 %more, label %loop, label %exit
exit:
  call void @sidle_gc()
  %box = inttoptr i64 %word to ptr addrspace(1)
  %result = load i64, ptr addrspace(1) %box
  ret i64 %result
}

define i64 @tested_word(ptr addrspace(1) %holder) noinline gc "statepoint-example" {
entry:
  %word = load atomic i64, ptr addrspace(1) %holder seq_cst, align 8
  %is_number = trunc i64 %word to i1
  br i1 %is_number, label %number, label %object
number:
  ret i64 %word
object:
  call void @sidle_gc()
  %box = inttoptr i64 %word to ptr addrspace(1)
  %result = load i64, ptr addrspace(1) %box
  ret i64 %result
}

define i64 @copied_as_word(ptr addrspace(1) %holder) noinline gc "statepoint-example" {
entry:
  %copy = call ptr addrspace(1) @sidle_alloc(i64 1, i64 0)
  %word = load i64, ptr addrspace(1) %holder
  br label %loop
loop:
  %turn = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add i64 %turn, 1
  %turns = load volatile i64, ptr @turns
  %more = icmp ult i64 %next, %turns
  br i1 %more, label %loop, label %exit
exit:
  store i64 %word, ptr addrspace(1) %copy
  %result = call i64 @loaded_as_word(ptr addrspace(1) %copy)
  ret i64 %result
}

define i32 @main() gc "statepoint-example" {
  %box = call ptr addrspace(1) @box(i64 5)
  %holder = call ptr addrspace(1) @sidle_alloc(i64 1, i64 16)
  store ptr addrspace(1) %box, ptr addrspace(1) %holder
  %field = getelementptr i8, ptr addrspace(1) %holder, i64 8
  store i64 77, ptr addrspace(1) %field
  %incremented = call i64 @incremented(ptr addrspace(1) inttoptr (i64 9 to ptr addrspace(1)))
  call void @sidle_print_i64(i64 %incremented)
  %masked = call i64 @masked(ptr addrspace(1) inttoptr (i64 9 to ptr addrspace(1)))
  call void @sidle_print_i64(i64 %masked)
  %either = call i64 @either(ptr addrspace(1) %holder)
  call void @sidle_print_i64(i64 %either)
  %hashes_agree = call i64 @hashes_agree(ptr addrspace(1) %box, ptr addrspace(1) %box)
  call void @sidle_print_i64(i64 %hashes_agree)
  %shifted = call i64 @shifted(ptr addrspace(1) %holder, ptr addrspace(1) %holder)
  call void @sidle_print_i64(i64 %shifted)
  %indexed = call i64 @indexed(ptr addrspace(1) inttoptr (i64 9 to ptr addrspace(1)), ptr addrspace(1) %holder)
  call void @sidle_print_i64(i64 %indexed)
  %loaded_as_word = call i64 @loaded_as_word(ptr addrspace(1) %holder)
  call void @sidle_print_i64(i64 %loaded_as_word)
  %tested_word = call i64 @tested_word(ptr addrspace(1) %holder)
  call void @sidle_print_i64(i64 %tested_word)
  %copied_as_word = call i64 @copied_as_word(ptr addrspace(1) %holder)
  call void @sidle_print_i64(i64 %copied_as_word)
  ret i32 0
}

;> 17
;> 8
;> 77
;> 1
;> 2
;> 77
;> 5
;> 5
;> 5
