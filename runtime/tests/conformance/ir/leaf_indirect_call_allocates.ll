; An indirect call is marked as a leaf, though each function that it can reach allocates.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare i64 @sidle_arg_count()
declare void @sidle_print_i64(i64)

define ptr addrspace(1) @box(i64 %value) noinline gc "statepoint-example" {
  %object = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store i64 %value, ptr addrspace(1) %object
  ret ptr addrspace(1) %object
}

define ptr addrspace(1) @box_twice(i64 %value) noinline gc "statepoint-example" {
  %twice = add i64 %value, %value
  %object = call ptr addrspace(1) @box(i64 %twice)
  ret ptr addrspace(1) %object
}

define i32 @main() gc "statepoint-example" {
  %arguments = call i64 @sidle_arg_count()
  %is_plain = icmp eq i64 %arguments, 0
  %maker = select i1 %is_plain, ptr @box, ptr @box_twice
  %first = call ptr addrspace(1) @box(i64 41)
  %second = call ptr addrspace(1) %maker(i64 7) "gc-leaf-function"
  %first.value = load i64, ptr addrspace(1) %first
  %second.value = load i64, ptr addrspace(1) %second
  call void @sidle_print_i64(i64 %first.value)
  call void @sidle_print_i64(i64 %second.value)
  ret i32 0
}

;> 41
;> 7
