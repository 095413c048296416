; A slot that a `memset` covers only in part is memory, and so a root, which holds only bases.
declare ptr addrspace(1) @sidle_alloc(i64, i64)

define i32 @main() gc "statepoint-example" {
  %local = alloca ptr addrspace(1)
  %object = call ptr addrspace(1) @sidle_alloc(i64 0, i64 16)
  %field = getelementptr i8, ptr addrspace(1) %object, i64 8
  store ptr addrspace(1) %field, ptr %local ;~ derived pointer
  call void @llvm.memset.p0.i64(ptr %local, i8 0, i64 4, i1 false)
  ret i32 0
}
