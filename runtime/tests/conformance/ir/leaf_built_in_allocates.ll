; A built-in that allocates is declared as a leaf, and a reference lives across its calls.
declare ptr addrspace(1) @sidle_format_float(double, i64) "gc-leaf-function"
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_println(ptr addrspace(1))
declare void @sidle_print_i64(i64)

define ptr addrspace(1) @box(i64 %value) noinline gc "statepoint-example" {
  %object = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store i64 %value, ptr addrspace(1) %object
  ret ptr addrspace(1) %object
}

define i32 @main() gc "statepoint-example" {
  %object = call ptr addrspace(1) @box(i64 41)
  %text = call ptr addrspace(1) @sidle_format_float(double 2.5, i64 2)
  call void @sidle_println(ptr addrspace(1) %text)
  %value = load i64, ptr addrspace(1) %object
  call void @sidle_print_i64(i64 %value)
  ret i32 0
}

;> 2.50
;> 41
