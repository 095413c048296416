; A copy needs the header of its destination, which here depends on the path. Its untraced words get no barrier.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_gc()
declare void @sidle_print_i64(i64)

define ptr addrspace(1) @box(i64 %value) noinline gc "statepoint-example" {
  %object = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store i64 %value, ptr addrspace(1) %object
  ret ptr addrspace(1) %object
}

define void @show(ptr addrspace(1) %box) noinline gc "statepoint-example" {
  %value = load i64, ptr addrspace(1) %box
  call void @sidle_print_i64(i64 %value)
  ret void
}

define void @copy_into(ptr addrspace(1) %first, ptr addrspace(1) %second, i1 %is_first, i64 %value) noinline gc "statepoint-example" {
entry:
  br i1 %is_first, label %one, label %other
one:
  br label %copy
other:
  %later = getelementptr i8, ptr addrspace(1) %second, i64 8
  br label %copy
copy:
  %target = phi ptr addrspace(1) [ %first, %one ], [ %later, %other ]
  %object = call ptr addrspace(1) @box(i64 %value)
  %source = call ptr addrspace(1) @sidle_alloc(i64 1, i64 8)
  store ptr addrspace(1) %object, ptr addrspace(1) %source
  %number = getelementptr i8, ptr addrspace(1) %source, i64 8
  store i64 %value, ptr addrspace(1) %number
  call void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) %target, ptr addrspace(1) %source, i64 16, i1 false)
  ret void
}

define void @show_pair(ptr addrspace(1) %record, i64 %offset) noinline gc "statepoint-example" {
  %garbage = call ptr addrspace(1) @box(i64 -1)
  %slot = getelementptr i8, ptr addrspace(1) %record, i64 %offset
  %object = load ptr addrspace(1), ptr addrspace(1) %slot
  call void @show(ptr addrspace(1) %object)
  %field = getelementptr i8, ptr addrspace(1) %slot, i64 8
  %number = load i64, ptr addrspace(1) %field
  call void @sidle_print_i64(i64 %number)
  ret void
}

define i32 @main() gc "statepoint-example" {
  %first = call ptr addrspace(1) @sidle_alloc(i64 1, i64 8)
  %second = call ptr addrspace(1) @sidle_alloc(i64 2, i64 8)
  call void @sidle_gc()
  call void @copy_into(ptr addrspace(1) %first, ptr addrspace(1) %second, i1 true, i64 11)
  call void @show_pair(ptr addrspace(1) %first, i64 0)
  call void @copy_into(ptr addrspace(1) %first, ptr addrspace(1) %second, i1 false, i64 22)
  call void @show_pair(ptr addrspace(1) %second, i64 8)
  ret i32 0
}

;> 11
;> 11
;> 22
;> 22
