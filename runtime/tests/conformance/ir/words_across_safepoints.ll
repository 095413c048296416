; LLVM copies a reference as an `i64`, a `double`, a `ptr` or in a vector. It follows its object, and gets a barrier.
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

define void @as_integer(ptr addrspace(1) %to, ptr addrspace(1) %from) noinline gc "statepoint-example" {
  %word = load i64, ptr addrspace(1) %from
  call void @sidle_gc()
  store i64 %word, ptr addrspace(1) %to
  ret void
}

define void @as_double(ptr addrspace(1) %to, ptr addrspace(1) %from) noinline gc "statepoint-example" {
  %word = load double, ptr addrspace(1) %from
  call void @sidle_gc()
  store double %word, ptr addrspace(1) %to
  ret void
}

define void @as_pointer(ptr addrspace(1) %to, ptr addrspace(1) %from) noinline gc "statepoint-example" {
  %word = load ptr, ptr addrspace(1) %from
  call void @sidle_gc()
  store ptr %word, ptr addrspace(1) %to
  ret void
}

define void @as_vector(ptr addrspace(1) %to, ptr addrspace(1) %from) noinline gc "statepoint-example" {
  %word = load <2 x i64>, ptr addrspace(1) %from
  call void @sidle_gc()
  store <2 x i64> %word, ptr addrspace(1) %to
  ret void
}

define void @at_once_as_double(ptr addrspace(1) %to, ptr addrspace(1) %from) noinline gc "statepoint-example" {
  call void @sidle_gc()
  %array = call ptr addrspace(1) @boxes(i64 50)
  %word = load double, ptr addrspace(1) %array
  store double %word, ptr addrspace(1) %to
  ret void
}

define void @fill(ptr addrspace(1) %to, ptr addrspace(1) %from) noinline gc "statepoint-example" {
entry:
  %word = load i64, ptr addrspace(1) %from
  %lane = insertelement <2 x i64> poison, i64 %word, i64 0
  %both = shufflevector <2 x i64> %lane, <2 x i64> poison, <2 x i32> zeroinitializer
  br label %loop
loop:
  %index = phi i64 [ 0, %entry ], [ %next, %loop ]
  call void @sidle_gc()
  %slots = getelementptr i64, ptr addrspace(1) %to, i64 %index
  store <2 x i64> %both, ptr addrspace(1) %slots
  %next = add i64 %index, 2
  %is_done = icmp eq i64 %next, 4
  br i1 %is_done, label %done, label %loop
done:
  ret void
}

; Each iteration stores what the one before has read.
define void @shift(ptr addrspace(1) %to, ptr addrspace(1) %from) noinline gc "statepoint-example" {
entry:
  br label %loop
loop:
  %index = phi i64 [ 0, %entry ], [ %next, %loop ]
  %held = phi i64 [ 1, %entry ], [ %word, %loop ]
  %source = getelementptr i64, ptr addrspace(1) %from, i64 %index
  %word = load i64, ptr addrspace(1) %source
  %slot = getelementptr i64, ptr addrspace(1) %to, i64 %index
  store i64 %held, ptr addrspace(1) %slot
  call void @sidle_gc()
  %next = add i64 %index, 1
  %is_done = icmp eq i64 %next, 4
  br i1 %is_done, label %done, label %loop
done:
  ret void
}

; An address in an untraced word is a number, and stays as it is.
define void @keeps_number(ptr addrspace(1) %to, ptr addrspace(1) %from) noinline gc "statepoint-example" {
  %address = ptrtoint ptr addrspace(1) %from to i64
  store volatile i64 %address, ptr addrspace(1) %to
  %word = load volatile i64, ptr addrspace(1) %to
  call void @sidle_gc()
  %second = getelementptr i64, ptr addrspace(1) %to, i64 1
  store volatile i64 %word, ptr addrspace(1) %second
  %old = load volatile i64, ptr addrspace(1) %to
  %new = load volatile i64, ptr addrspace(1) %second
  %difference = sub i64 %new, %old
  call void @sidle_print_i64(i64 %difference)
  ret void
}

define i32 @main() gc "statepoint-example" {
  %to = call ptr addrspace(1) @boxes(i64 0)
  %from1 = call ptr addrspace(1) @boxes(i64 10)
  call void @as_integer(ptr addrspace(1) %to, ptr addrspace(1) %from1)
  call void @show(ptr addrspace(1) %to, i64 0)
  %from2 = call ptr addrspace(1) @boxes(i64 20)
  call void @as_double(ptr addrspace(1) %to, ptr addrspace(1) %from2)
  call void @show(ptr addrspace(1) %to, i64 0)
  %from3 = call ptr addrspace(1) @boxes(i64 30)
  call void @as_pointer(ptr addrspace(1) %to, ptr addrspace(1) %from3)
  call void @show(ptr addrspace(1) %to, i64 0)
  %from4 = call ptr addrspace(1) @boxes(i64 40)
  call void @as_vector(ptr addrspace(1) %to, ptr addrspace(1) %from4)
  call void @show(ptr addrspace(1) %to, i64 1)
  %from5 = call ptr addrspace(1) @boxes(i64 50)
  call void @at_once_as_double(ptr addrspace(1) %to, ptr addrspace(1) %from5)
  call void @show(ptr addrspace(1) %to, i64 0)
  %from6 = call ptr addrspace(1) @boxes(i64 60)
  call void @fill(ptr addrspace(1) %to, ptr addrspace(1) %from6)
  call void @show(ptr addrspace(1) %to, i64 3)
  %from7 = call ptr addrspace(1) @boxes(i64 70)
  call void @shift(ptr addrspace(1) %to, ptr addrspace(1) %from7)
  call void @show(ptr addrspace(1) %to, i64 3)
  %numbers = call ptr addrspace(1) @sidle_alloc(i64 0, i64 16)
  call void @keeps_number(ptr addrspace(1) %numbers, ptr addrspace(1) %to)
  ret i32 0
}

;> 10
;> 20
;> 30
;> 41
;> 50
;> 60
;> 72
;> 0
