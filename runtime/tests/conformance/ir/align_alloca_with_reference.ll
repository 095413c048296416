; An alloca that holds a reference is as aligned as it asks to be, and is still a root.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_gc()
declare void @sidle_print_i64(i64)

define ptr addrspace(1) @box(i64 %value) noinline gc "statepoint-example" {
  %object = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store i64 %value, ptr addrspace(1) %object
  ret ptr addrspace(1) %object
}

define void @print_misalignment(ptr %pointer, i64 %alignment) noinline gc "statepoint-example" {
  %address = ptrtoint ptr %pointer to i64
  %excess = urem i64 %address, %alignment
  call void @sidle_print_i64(i64 %excess)
  ret void
}

define i32 @main() gc "statepoint-example" {
  %first = alloca { ptr addrspace(1), i64 }, align 64
  %second = alloca { ptr addrspace(1), i64 }, align 64
  %object = call ptr addrspace(1) @box(i64 41)
  store ptr addrspace(1) %object, ptr %second
  call void @print_misalignment(ptr %first, i64 64)
  call void @print_misalignment(ptr %second, i64 64)
  call void @sidle_gc()
  %kept = load ptr addrspace(1), ptr %second
  %value = load i64, ptr addrspace(1) %kept
  call void @sidle_print_i64(i64 %value)
  ret i32 0
}

;> 0
;> 0
;> 41
