; With a large table of roots, a store outside the heap marks its card, unless its alloca holds no reference.
@table = global [4096 x ptr addrspace(1)] zeroinitializer

define void @set(i64 %index, ptr addrspace(1) %value) gc "statepoint-example" {
entry:
  %local = alloca i64
  store volatile i64 %index, ptr %local
  %slot = getelementptr ptr addrspace(1), ptr @table, i64 %index
  store ptr addrspace(1) %value, ptr %slot
  ret void
}
