; The result of an intrinsic that the rewrite does not know counts as a base, so it may not be given a derived pointer.
declare void @work()
declare <2 x ptr addrspace(1)> @llvm.vector.reverse.v2p1(<2 x ptr addrspace(1)>)
declare <2 x ptr addrspace(1)> @llvm.masked.gather.v2p1.v2p1(<2 x ptr addrspace(1)>, <2 x i1>, <2 x ptr addrspace(1)>)

define void @f(<2 x ptr addrspace(1)> %bases, <2 x i1> %mask) gc "statepoint-example" {
  %fields = getelementptr i8, <2 x ptr addrspace(1)> %bases, i64 8
  %swapped = call <2 x ptr addrspace(1)> @llvm.vector.reverse.v2p1(<2 x ptr addrspace(1)> %bases)
  %loaded = call <2 x ptr addrspace(1)> @llvm.masked.gather.v2p1.v2p1(<2 x ptr addrspace(1)> %fields, <2 x i1> %mask, <2 x ptr addrspace(1)> %bases)
  %lost = call <2 x ptr addrspace(1)> @llvm.vector.reverse.v2p1(<2 x ptr addrspace(1)> %fields) ; refused: may return a derived pointer
  call void @work()
  ret void
}
