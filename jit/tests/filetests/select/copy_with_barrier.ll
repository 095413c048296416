; The runtime makes a copy that needs a barrier, and is given the destination's base as its fourth argument.
; options: barriers

declare void @llvm.memmove.p1.p1.i64(ptr addrspace(1), ptr addrspace(1), i64, i1)

define void @f(ptr addrspace(1) %object, ptr addrspace(1) %from) gc "statepoint-example" {
  %to = getelementptr i8, ptr addrspace(1) %object, i64 8
  call void @llvm.memmove.p1.p1.i64(ptr addrspace(1) %to, ptr addrspace(1) %from, i64 32, i1 false)
  ret void
}

; expect:
; f:
;   0000  lea r13, [rdi+8]
;   0004  mov edx, 0x20
;   000a  mov r8, rdi
;   000d  mov rdi, r13
;   0010  call <MoveWords>                         ; no safepoint
;   0015  ret
