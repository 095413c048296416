; A call that hands back its pointer does not make a base of a derived one.
define void @f(ptr addrspace(1) %a, ptr addrspace(1) %out, i64 %i) gc "statepoint-example" {
  %inside = getelementptr i8, ptr addrspace(1) %a, i64 %i
  %untagged = call ptr addrspace(1) @llvm.ptrmask.p1.i64(ptr addrspace(1) %a, i64 -8)
  store ptr addrspace(1) %untagged, ptr addrspace(1) %out
  %line = call ptr addrspace(1) @llvm.ptrmask.p1.i64(ptr addrspace(1) %inside, i64 -64)
  store ptr addrspace(1) %line, ptr addrspace(1) %out ; refused: `%line` is stored
  %word = call ptr addrspace(1) @llvm.ptrmask.p1.i64(ptr addrspace(1) %inside, i64 -8) ; refused: derived pointer
  store ptr addrspace(1) %word, ptr addrspace(1) %out
  %laundered = call ptr addrspace(1) @llvm.launder.invariant.group.p1(ptr addrspace(1) %inside)
  store ptr addrspace(1) %laundered, ptr addrspace(1) %out ; refused: `%inside` is stored
  %both = call { ptr addrspace(1), ptr addrspace(1) } asm "", "=r,=r,1,0"(ptr addrspace(1) %a, ptr addrspace(1) %inside)
  %first = extractvalue { ptr addrspace(1), ptr addrspace(1) } %both, 0
  %second = extractvalue { ptr addrspace(1), ptr addrspace(1) } %both, 1
  store ptr addrspace(1) %first, ptr addrspace(1) %out ; refused: `%inside` is stored
  store ptr addrspace(1) %second, ptr addrspace(1) %out
  ret void
}
