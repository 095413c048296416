; A reference may not be made from, or turned into, anything that the collector does not see.
define void @f(ptr addrspace(1) %a, ptr %raw, i64 %bits) gc "statepoint-example" {
entry:
  %slot = alloca i64, addrspace(1) ; refused: address space 1
  %hidden = addrspacecast ptr addrspace(1) %a to ptr ; refused: `addrspacecast` of a reference
  %forged = addrspacecast ptr %raw to ptr addrspace(1) ; refused: `addrspacecast` to a reference
  %immediate = inttoptr i64 %bits to ptr addrspace(1)
  %sentinel = inttoptr i64 1 to ptr addrspace(1)
  %address = ptrtoint ptr addrspace(1) %a to i64
  ret void
}
