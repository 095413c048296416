; The result of a `cmpxchg` crosses a safepoint as its two parts.
declare void @collect()

define ptr addrspace(1) @f(ptr addrspace(1) %cell, ptr addrspace(1) %old, ptr addrspace(1) %new) gc "statepoint-example" {
  %outcome = cmpxchg ptr addrspace(1) %cell, ptr addrspace(1) %old, ptr addrspace(1) %new seq_cst seq_cst
  %before = atomicrmw xchg ptr addrspace(1) %cell, ptr addrspace(1) %new seq_cst
  call void @collect()
  %found = extractvalue { ptr addrspace(1), i1 } %outcome, 0
  %won = extractvalue { ptr addrspace(1), i1 } %outcome, 1
  %result = select i1 %won, ptr addrspace(1) %before, ptr addrspace(1) %found
  ret ptr addrspace(1) %result
}
