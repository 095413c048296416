; Allocations with no call or poll between them share one test for room.
; options: merge-allocations

declare ptr addrspace(1) @sidle_alloc(i64, i64)

define ptr addrspace(1) @f() gc "statepoint-example" {
  %inner = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  %outer = call ptr addrspace(1) @sidle_alloc(i64 1, i64 0)
  store ptr addrspace(1) %inner, ptr addrspace(1) %outer
  ret ptr addrspace(1) %outer
}

; expect:
; f:
;   0000  lea rcx, [r14+0x20]
;   0004  cmp rcx, [r15]
;   0008  ja .0038
;   000e  mov qword ptr [r14], 0x10000
;   0015  lea r13, [r14+8]
;   0019  add r14, 0x10
;   001d  mov qword ptr [r13], 0
;   0025  mov qword ptr [r14], 0x10100
;   002c  lea rax, [r14+8]
;   0030  add r14, 0x10
;   0034  mov [rax], r13
;   0037  ret
;   0038  mov ecx, 0x20
;   003e  call <Reserve>                           ; no roots
;   0043  mov rcx, r14
;   0046  add r14, -0x20
;   004a  jmp .000e
