; Copies into an old object with a layout, whole and as integers. They remember its slots, and none of its other words.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare ptr addrspace(1) @sidle_alloc_layout(ptr, i64)
declare ptr addrspace(1) @sidle_alloc_bytes(i64)
declare ptr @sidle_layout(ptr addrspace(1))
declare void @sidle_gc()
declare void @sidle_keep_alive(ptr addrspace(1))
declare void @sidle_print_i64(i64)

define ptr addrspace(1) @box(i64 %number) noinline gc "statepoint-example" {
  %object = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store i64 %number, ptr addrspace(1) %object
  ret ptr addrspace(1) %object
}

; Prints the number in the box that a slot refers to.
define void @show(ptr addrspace(1) %object, i64 %offset) noinline gc "statepoint-example" {
  %slot = getelementptr i8, ptr addrspace(1) %object, i64 %offset
  %box = load ptr addrspace(1), ptr addrspace(1) %slot
  %number = load i64, ptr addrspace(1) %box
  call void @sidle_print_i64(i64 %number)
  ret void
}

; Fills a small nursery twice.
define void @churn() noinline gc "statepoint-example" {
entry:
  br label %loop
loop:
  %turn = phi i64 [ 0, %entry ], [ %next, %loop ]
  %garbage = call ptr addrspace(1) @sidle_alloc_bytes(i64 4000)
  call void @sidle_keep_alive(ptr addrspace(1) %garbage)
  %next = add i64 %turn, 1
  %more = icmp ult i64 %next, 40
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @truth(i1 %holds) gc "statepoint-example" {
  %number = zext i1 %holds to i64
  call void @sidle_print_i64(i64 %number)
  ret void
}

; { i64, ref, i64, ref }
@mixed = constant [5 x i32] [i32 32, i32 0, i32 2, i32 8, i32 24]

define ptr addrspace(1) @fresh(i64 %number) noinline gc "statepoint-example" {
  %box = call ptr addrspace(1) @box(i64 %number)
  %record = call ptr addrspace(1) @sidle_alloc_layout(ptr @mixed, i64 0)
  %slot = getelementptr i8, ptr addrspace(1) %record, i64 24
  store ptr addrspace(1) %box, ptr addrspace(1) %slot
  ret ptr addrspace(1) %record
}

define void @copy_word(ptr addrspace(1) %to, ptr addrspace(1) %from, i64 %offset) noinline gc "statepoint-example" {
  %source = getelementptr i8, ptr addrspace(1) %from, i64 %offset
  %target = getelementptr i8, ptr addrspace(1) %to, i64 %offset
  %word = load i64, ptr addrspace(1) %source
  store i64 %word, ptr addrspace(1) %target
  ret void
}

; Only the test of the layout shows that the word, which waits across a collection, is a reference.
define void @copy_slowly(ptr addrspace(1) %to, ptr addrspace(1) %from) noinline gc "statepoint-example" {
entry:
  %layout = call ptr @sidle_layout(ptr addrspace(1) %from)
  %is_mixed = icmp eq ptr %layout, @mixed
  br i1 %is_mixed, label %copy, label %done
copy:
  %source = getelementptr i8, ptr addrspace(1) %from, i64 24
  %word = load i64, ptr addrspace(1) %source
  call void @sidle_gc()
  %target = getelementptr i8, ptr addrspace(1) %to, i64 24
  store i64 %word, ptr addrspace(1) %target
  br label %done
done:
  ret void
}

define i32 @main() gc "statepoint-example" {
  %bytes = alloca [32 x i8], align 8
  %old = call ptr addrspace(1) @sidle_alloc_layout(ptr @mixed, i64 0)
  call void @sidle_gc()

  ; The address of a young object, in a word that is no slot, is a number.
  %first = call ptr addrspace(1) @fresh(i64 1)
  %address = ptrtoint ptr addrspace(1) %first to i64
  store volatile i64 %address, ptr addrspace(1) %first
  %decoy = load volatile i64, ptr addrspace(1) %first
  call void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) %old, ptr addrspace(1) %first, i64 32, i1 false)
  call void @copy_word(ptr addrspace(1) %old, ptr addrspace(1) %first, i64 0)
  call void @churn()
  call void @show(ptr addrspace(1) %old, i64 24)
  %kept = load volatile i64, ptr addrspace(1) %old
  %is_same = icmp eq i64 %kept, %decoy
  call void @truth(i1 %is_same)

  %second = call ptr addrspace(1) @fresh(i64 2)
  call void @copy_word(ptr addrspace(1) %old, ptr addrspace(1) %second, i64 24)
  call void @churn()
  call void @show(ptr addrspace(1) %old, i64 24)

  %third = call ptr addrspace(1) @fresh(i64 3)
  call void @copy_slowly(ptr addrspace(1) %old, ptr addrspace(1) %third)
  call void @churn()
  call void @show(ptr addrspace(1) %old, i64 24)

  ; Only the layout shows which of the alloca's words are roots.
  %fourth = call ptr addrspace(1) @fresh(i64 4)
  call void @llvm.memcpy.p0.p1.i64(ptr %bytes, ptr addrspace(1) %fourth, i64 32, i1 false)
  call void @sidle_gc()
  %new = call ptr addrspace(1) @sidle_alloc_layout(ptr @mixed, i64 0)
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %new, ptr %bytes, i64 32, i1 false)
  call void @churn()
  call void @show(ptr addrspace(1) %new, i64 24)
  ret i32 0
}

;> 1
;> 1
;> 2
;> 3
;> 4
