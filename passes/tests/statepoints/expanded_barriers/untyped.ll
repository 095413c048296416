; Only the header says whether a copied word is a reference, so these need the destination's base, relocated.
declare void @sidle_gc()

define void @word(ptr addrspace(1) %object, ptr addrspace(1) %from, i64 %index) gc "statepoint-example" {
entry:
  %word = load i64, ptr addrspace(1) %from
  %slot = getelementptr i64, ptr addrspace(1) %object, i64 %index
  store i64 %word, ptr addrspace(1) %slot
  ret void
}

define void @copy(i1 %c, ptr addrspace(1) %one, ptr addrspace(1) %other, i64 %bytes) gc "statepoint-example" {
entry:
  %inside = getelementptr i8, ptr addrspace(1) %one, i64 %bytes
  %to = select i1 %c, ptr addrspace(1) %inside, ptr addrspace(1) %other
  call void @sidle_gc()
  call void @llvm.memmove.p1.p1.i64(ptr addrspace(1) %to, ptr addrspace(1) %other, i64 %bytes, i1 false)
  ret void
}
