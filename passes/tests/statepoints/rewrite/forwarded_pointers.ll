; What a mask, a copy or empty assembly makes of a derived pointer is relocated against the same base.
declare void @collect()

define void @f(ptr addrspace(1) %array, i64 %i) gc "statepoint-example" {
  %byte = getelementptr i8, ptr addrspace(1) %array, i64 %i
  %word = call ptr addrspace(1) @llvm.ptrmask.p1.i64(ptr addrspace(1) %byte, i64 -8)
  %line = call ptr addrspace(1) @llvm.ptrmask.p1.i64(ptr addrspace(1) %byte, i64 -64)
  %stripped = call ptr addrspace(1) @llvm.strip.invariant.group.p1(ptr addrspace(1) %byte)
  %hidden = call ptr addrspace(1) asm sideeffect "", "=r,0"(ptr addrspace(1) %stripped)
  call void @collect()
  store i8 0, ptr addrspace(1) %word
  store i8 1, ptr addrspace(1) %line
  store i8 2, ptr addrspace(1) %hidden
  ret void
}
