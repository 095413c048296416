; References go from one object to another through memory whose type has none, and no function sees both ends.
@saved = internal global [3 x i64] zeroinitializer
@word = internal global i64 0

declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare ptr addrspace(1) @sidle_alloc_refs(i64)
declare void @sidle_gc()
declare void @sidle_print_i64(i64)

; An array of four references, to boxes of `%first` and the three numbers after it.
define ptr addrspace(1) @boxes(i64 %first) noinline gc "statepoint-example" {
entry:
  %array = call ptr addrspace(1) @sidle_alloc_refs(i64 4)
  br label %loop
loop:
  %index = phi i64 [ 0, %entry ], [ %next, %loop ]
  %box = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  %value = add i64 %first, %index
  store i64 %value, ptr addrspace(1) %box
  %slot = getelementptr i64, ptr addrspace(1) %array, i64 %index
  store ptr addrspace(1) %box, ptr addrspace(1) %slot
  %next = add i64 %index, 1
  %is_done = icmp eq i64 %next, 4
  br i1 %is_done, label %done, label %loop
done:
  ret ptr addrspace(1) %array
}

define void @show(ptr addrspace(1) %array, i64 %index) noinline gc "statepoint-example" {
  %garbage = call ptr addrspace(1) @boxes(i64 -9)
  %slot = getelementptr i64, ptr addrspace(1) %array, i64 %index
  %box = load ptr addrspace(1), ptr addrspace(1) %slot
  %value = load i64, ptr addrspace(1) %box
  call void @sidle_print_i64(i64 %value)
  ret void
}

define void @get(ptr %buffer, ptr addrspace(1) %from) noinline gc "statepoint-example" {
  call void @llvm.memcpy.p0.p1.i64(ptr %buffer, ptr addrspace(1) %from, i64 24, i1 false)
  ret void
}

define void @put(ptr addrspace(1) %to, ptr %buffer) noinline gc "statepoint-example" {
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %to, ptr %buffer, i64 24, i1 false)
  ret void
}

define void @put_copy(ptr addrspace(1) %to, ptr byval([3 x i64]) %buffer) noinline gc "statepoint-example" {
  call void @sidle_gc()
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %to, ptr %buffer, i64 24, i1 false)
  ret void
}

define void @through_local(ptr addrspace(1) %to, ptr addrspace(1) %from) noinline gc "statepoint-example" {
  %local = alloca [3 x i64]
  call void @get(ptr %local, ptr addrspace(1) %from)
  call void @sidle_gc()
  call void @put(ptr addrspace(1) %to, ptr %local)
  ret void
}

define void @through_global(ptr addrspace(1) %to, ptr addrspace(1) %from) noinline gc "statepoint-example" {
  call void @get(ptr @saved, ptr addrspace(1) %from)
  call void @sidle_gc()
  call void @put(ptr addrspace(1) %to, ptr @saved)
  ret void
}

define void @through_byval(ptr addrspace(1) %to, ptr addrspace(1) %from) noinline gc "statepoint-example" {
  %local = alloca [3 x i64]
  call void @get(ptr %local, ptr addrspace(1) %from)
  call void @put_copy(ptr addrspace(1) %to, ptr byval([3 x i64]) %local)
  ret void
}

define void @through_two_locals(ptr addrspace(1) %to, ptr addrspace(1) %from) noinline gc "statepoint-example" {
  %first = alloca [3 x i64]
  %second = alloca [3 x i64]
  call void @llvm.memcpy.p0.p1.i64(ptr %first, ptr addrspace(1) %from, i64 24, i1 false)
  call void @sidle_gc()
  call void @llvm.memcpy.p0.p0.i64(ptr %second, ptr %first, i64 24, i1 false)
  call void @sidle_gc()
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %to, ptr %second, i64 24, i1 false)
  ret void
}

define void @save_word(ptr addrspace(1) %from) noinline gc "statepoint-example" {
  %word = load i64, ptr addrspace(1) %from
  call void @sidle_gc()
  store i64 %word, ptr @word
  ret void
}

define void @restore_word(ptr addrspace(1) %to) noinline gc "statepoint-example" {
  %word = load i64, ptr @word
  call void @sidle_gc()
  store i64 %word, ptr addrspace(1) %to
  ret void
}

define void @through_word(ptr addrspace(1) %to, ptr addrspace(1) %from) noinline gc "statepoint-example" {
  call void @save_word(ptr addrspace(1) %from)
  call void @sidle_gc()
  call void @restore_word(ptr addrspace(1) %to)
  ret void
}

define void @through_variables(ptr addrspace(1) %to, ptr addrspace(1) %from) noinline gc "statepoint-example" {
  %first = alloca ptr addrspace(1)
  %second = alloca ptr addrspace(1)
  %box = load ptr addrspace(1), ptr addrspace(1) %from
  store ptr addrspace(1) %box, ptr %first
  %word = load i64, ptr %first
  call void @sidle_gc()
  store i64 %word, ptr %second
  call void @sidle_gc()
  %copied = load ptr addrspace(1), ptr %second
  store ptr addrspace(1) %copied, ptr addrspace(1) %to
  ret void
}

; Numbers may go the same way through an alloca that cannot be a root.
define void @numbers(ptr addrspace(1) %to, ptr addrspace(1) %from, i64 %count) noinline gc "statepoint-example" {
  %local = alloca i64, i64 %count
  call void @llvm.memcpy.p0.p1.i64(ptr %local, ptr addrspace(1) %from, i64 24, i1 false)
  call void @sidle_gc()
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %to, ptr %local, i64 24, i1 false)
  %number = load i64, ptr addrspace(1) %to
  call void @sidle_print_i64(i64 %number)
  ret void
}

define i32 @main() gc "statepoint-example" {
  %to = call ptr addrspace(1) @boxes(i64 0)
  %from1 = call ptr addrspace(1) @boxes(i64 10)
  call void @through_local(ptr addrspace(1) %to, ptr addrspace(1) %from1)
  call void @show(ptr addrspace(1) %to, i64 2)
  %from2 = call ptr addrspace(1) @boxes(i64 20)
  call void @through_global(ptr addrspace(1) %to, ptr addrspace(1) %from2)
  call void @show(ptr addrspace(1) %to, i64 1)
  %from3 = call ptr addrspace(1) @boxes(i64 30)
  call void @through_byval(ptr addrspace(1) %to, ptr addrspace(1) %from3)
  call void @show(ptr addrspace(1) %to, i64 2)
  %from4 = call ptr addrspace(1) @boxes(i64 40)
  call void @through_two_locals(ptr addrspace(1) %to, ptr addrspace(1) %from4)
  call void @show(ptr addrspace(1) %to, i64 1)
  %from5 = call ptr addrspace(1) @boxes(i64 50)
  call void @through_word(ptr addrspace(1) %to, ptr addrspace(1) %from5)
  call void @show(ptr addrspace(1) %to, i64 0)
  %source = call ptr addrspace(1) @sidle_alloc(i64 0, i64 24)
  store i64 60, ptr addrspace(1) %source
  %target = call ptr addrspace(1) @sidle_alloc(i64 0, i64 24)
  call void @numbers(ptr addrspace(1) %target, ptr addrspace(1) %source, i64 3)
  %from7 = call ptr addrspace(1) @boxes(i64 70)
  call void @through_variables(ptr addrspace(1) %to, ptr addrspace(1) %from7)
  call void @show(ptr addrspace(1) %to, i64 0)
  ret i32 0
}

;> 12
;> 21
;> 32
;> 41
;> 50
;> 60
;> 70
