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
;   0004  cmp rcx, [r15]
;   0008  ja .0020
;   000e  mov qword ptr [r14], 0x10100
;   0015  lea rax, [r14+8]
;   0019  mov r14, rcx
;   001c  mov [rax], rdi
;   001f  ret
;   0020  mov ecx, 0x10
;   0026  call <Reserve>                           ; roots rdi
;   002b  mov rcx, r14
;   002e  add r14, -0x10
;   0032  jmp .000e
