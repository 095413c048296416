; The size would wrap round to a small one.
; trap: out of memory
declare ptr addrspace(1) @sidle_alloc_layout(ptr, i64)
declare i64 @sidle_arg_count()

@vector = constant [4 x i32] [i32 16, i32 8, i32 1, i32 16]

define i32 @main() gc "statepoint-example" {
  %none = call i64 @sidle_arg_count()
  %length = sub i64 %none, 1
  %vector = call ptr addrspace(1) @sidle_alloc_layout(ptr @vector, i64 %length)
  ret i32 0
}
