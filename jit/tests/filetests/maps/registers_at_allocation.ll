; An allocation's slow path saves every register, so a reference stays in its register.

declare ptr addrspace(1) @sidle_alloc(i64, i64)

define ptr addrspace(1) @f(ptr addrspace(1) %kept) gc "statepoint-example" {
  %new = call ptr addrspace(1) @sidle_alloc(i64 1, i64 0)
  store ptr addrspace(1) %kept, ptr addrspace(1) %new
  ret ptr addrspace(1) %new
}

; expect:
; f:
;   0000  lea rcx, [r14+0x10]
;   0005  cmp rcx, [r15]
;   0009  ja .0025
;   000f  mov qword ptr [r14], 0x10100
;   0018  lea rax, [r14+8]
;   001c  mov r14, rcx
;   001f  mov [rax], rdi
;   0024  ret
;   0025  mov ecx, 0x10
;   002b  call <Reserve>                           ; roots rdi
;   0030  mov rcx, r14
;   0033  add r14, -0x10
;   0037  jmp .000f
