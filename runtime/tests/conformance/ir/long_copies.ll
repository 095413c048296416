; A long copy goes in parts, with collections between them, and in the direction that an overlap needs.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare ptr addrspace(1) @sidle_alloc_refs(i64)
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

define void @move(ptr addrspace(1) %array, i64 %to, i64 %from, i64 %count) noinline gc "statepoint-example" {
  %target = getelementptr ptr addrspace(1), ptr addrspace(1) %array, i64 %to
  %source = getelementptr ptr addrspace(1), ptr addrspace(1) %array, i64 %from
  %bytes = mul i64 %count, 8
  call void @llvm.memmove.p1.p1.i64(ptr addrspace(1) %target, ptr addrspace(1) %source, i64 %bytes, i1 false)
  ret void
}

define void @put(ptr addrspace(1) %array, i64 %index) noinline gc "statepoint-example" {
  %object = call ptr addrspace(1) @box(i64 %index)
  %slot = getelementptr ptr addrspace(1), ptr addrspace(1) %array, i64 %index
  store ptr addrspace(1) %object, ptr addrspace(1) %slot
  ret void
}

define void @show_at(ptr addrspace(1) %array, i64 %index) noinline gc "statepoint-example" {
  %slot = getelementptr ptr addrspace(1), ptr addrspace(1) %array, i64 %index
  %object = load ptr addrspace(1), ptr addrspace(1) %slot
  call void @show(ptr addrspace(1) %object)
  ret void
}

@buffer = global [600000 x i8] zeroinitializer

define void @print_byte(i64 %index) noinline gc "statepoint-example" {
  %place = getelementptr i8, ptr @buffer, i64 %index
  %byte = load i8, ptr %place
  %number = zext i8 %byte to i64
  call void @sidle_print_i64(i64 %number)
  ret void
}

define i32 @main() gc "statepoint-example" {
  %array = call ptr addrspace(1) @sidle_alloc_refs(i64 70000)
  call void @put(ptr addrspace(1) %array, i64 0)
  call void @put(ptr addrspace(1) %array, i64 32767)
  call void @put(ptr addrspace(1) %array, i64 65535)
  call void @move(ptr addrspace(1) %array, i64 100, i64 0, i64 65536)
  call void @show_at(ptr addrspace(1) %array, i64 100)
  call void @show_at(ptr addrspace(1) %array, i64 32867)
  call void @show_at(ptr addrspace(1) %array, i64 65635)
  call void @put(ptr addrspace(1) %array, i64 32868)
  call void @move(ptr addrspace(1) %array, i64 97, i64 100, i64 69000)
  call void @show_at(ptr addrspace(1) %array, i64 32865)
  call void @show_at(ptr addrspace(1) %array, i64 65632)

  call void @llvm.memset.p0.i32(ptr getelementptr (i8, ptr @buffer, i64 3), i8 9, i32 524287, i1 false)
  call void @print_byte(i64 2)
  call void @print_byte(i64 3)
  call void @print_byte(i64 524289)
  call void @print_byte(i64 524290)
  ret i32 0
}

;> 0
;> 32767
;> 65535
;> 32868
;> 65535
;> 0
;> 9
;> 9
;> 0
