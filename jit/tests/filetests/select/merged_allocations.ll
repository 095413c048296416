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
;   0005  cmp rcx, [r15]
;   0009  ja .0040
;   000f  mov qword ptr [r14], 0x10000
;   0018  lea r13, [r14+8]
;   001c  add r14, 0x10
;   0020  mov qword ptr [r13], 0
;   0029  mov qword ptr [r14], 0x10100
;   0032  lea rax, [r14+8]
;   0036  add r14, 0x10
;   003a  mov [rax], r13
;   003f  ret
;   0040  mov ecx, 0x20
;   0046  call <Reserve>                           ; no roots
;   004b  mov rcx, r14
;   004e  add r14, -0x20
;   0052  jmp .000f
