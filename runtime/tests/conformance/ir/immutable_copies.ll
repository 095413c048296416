; A copy may fill in the immutable slots of a new object, references among them, at once or in a loop.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare ptr addrspace(1) @sidle_alloc_words(i64)
declare void @sidle_print_i64(i64)

@numbers = global [3 x i64] [i64 5, i64 6, i64 7]

define i64 @clone_and_read(ptr addrspace(1) %original) noinline gc "statepoint-example" {
  %clone = call ptr addrspace(1) @sidle_alloc(i64 1, i64 0)
  call void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) %clone, ptr addrspace(1) %original, i64 8, i1 false)
  %box = load ptr addrspace(1), ptr addrspace(1) %clone, !sidle.immutable !{}
  %value = load i64, ptr addrspace(1) %box
  ret i64 %value
}

define i64 @fill_and_read(i64 %count) noinline gc "statepoint-example" {
entry:
  %array = call ptr addrspace(1) @sidle_alloc_words(i64 %count)
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %total = phi i64 [ 0, %entry ], [ %more, %loop ]
  %to = getelementptr i64, ptr addrspace(1) %array, i64 %i
  %from = getelementptr i64, ptr @numbers, i64 %i
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %to, ptr %from, i64 8, i1 false)
  %first = load i64, ptr addrspace(1) %array, !sidle.immutable !{}
  %more = add i64 %total, %first
  %next = add i64 %i, 1
  %again = icmp slt i64 %next, %count
  br i1 %again, label %loop, label %done
done:
  ret i64 %more
}

define i32 @main() gc "statepoint-example" {
  %box = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store i64 42, ptr addrspace(1) %box
  %original = call ptr addrspace(1) @sidle_alloc(i64 1, i64 0)
  store ptr addrspace(1) %box, ptr addrspace(1) %original, !sidle.immutable !{}
  %value = call i64 @clone_and_read(ptr addrspace(1) %original)
  call void @sidle_print_i64(i64 %value)
  %total = call i64 @fill_and_read(i64 3)
  call void @sidle_print_i64(i64 %total)
  ret i32 0
}

;> 42
;> 15
