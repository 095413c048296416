; The reference inside a struct is relocated, and the struct is whole only where it arrives and leaves.
declare void @sidle_gc()

define { ptr addrspace(1), [2 x i32] } @f(i1 %c, { ptr addrspace(1), [2 x i32] } %given) gc "statepoint-example" {
entry:
  %changed = insertvalue { ptr addrspace(1), [2 x i32] } %given, i32 7, 1, 0
  %chosen = select i1 %c, { ptr addrspace(1), [2 x i32] } %changed, { ptr addrspace(1), [2 x i32] } zeroinitializer
  call void @sidle_gc()
  ret { ptr addrspace(1), [2 x i32] } %chosen
}
