; A store of a reference adds no block.
define void @field(ptr addrspace(1) %object, ptr addrspace(1) %value) gc "statepoint-example" {
entry:
  %slot = getelementptr i8, ptr addrspace(1) %object, i64 8
  store ptr addrspace(1) %value, ptr addrspace(1) %slot
  ret void
}
