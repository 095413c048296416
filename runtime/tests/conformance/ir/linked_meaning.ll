; What a linker and a loader would do: constructors in order of priority, and null for a missing weak symbol.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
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

declare extern_weak void @hook()
@setting = extern_weak global i64
@hooks = constant [1 x ptr] [ptr @hook]

@llvm.global_ctors = appending global [2 x { i32, ptr, ptr }] [
  { i32, ptr, ptr } { i32 65535, ptr @third, ptr null }, { i32, ptr, ptr } { i32 200, ptr @first, ptr null }]
@early = internal constant [1 x ptr] [ptr @second], section ".init_array.300"
@made = internal global ptr addrspace(1) null

define internal void @first() gc "statepoint-example" {
  %object = call ptr addrspace(1) @box(i64 1)
  store ptr addrspace(1) %object, ptr @made
  ret void
}

define internal void @second() gc "statepoint-example" {
  %object = load ptr addrspace(1), ptr @made
  call void @show(ptr addrspace(1) %object)
  ret void
}

define internal void @third() align 256 {
  call void @sidle_print_i64(i64 3)
  ret void
}

define void @print_low_bits(ptr %pointer) noinline gc "statepoint-example" {
  %address = ptrtoint ptr %pointer to i64
  %low = and i64 %address, 255
  call void @sidle_print_i64(i64 %low)
  ret void
}

define i32 @main() gc "statepoint-example" {
entry:
  call void @print_low_bits(ptr @third)
  %listed = load volatile ptr, ptr @hooks
  %has_hook = icmp ne ptr %listed, null
  %has_setting = icmp ne ptr @setting, null
  %has_either = or i1 %has_hook, %has_setting
  br i1 %has_either, label %linked, label %missing
linked:
  call void @hook()
  ret i32 1
missing:
  call void @sidle_print_i64(i64 4)
  ret i32 0
}

;> 1
;> 3
;> 0
;> 4
