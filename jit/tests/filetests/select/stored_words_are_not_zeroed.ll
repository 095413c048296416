; Of a new object's two words, only the one that is not stored at once is zeroed.

declare ptr addrspace(1) @sidle_alloc(i64, i64)

define ptr addrspace(1) @f(i64 %n) gc "statepoint-example" {
  %object = call ptr addrspace(1) @sidle_alloc(i64 0, i64 16)
  store i64 %n, ptr addrspace(1) %object
  ret ptr addrspace(1) %object
}

; expect:
; f:
;   0000  lea rcx, [r14+0x18]
;   0004  cmp rcx, [r15]
;   0008  ja .0028
;   000e  mov qword ptr [r14], 0x20000
;   0015  lea rax, [r14+8]
;   0019  mov r14, rcx
;   001c  mov qword ptr [rax+8], 0
;   0024  mov [rax], rdi
;   0027  ret
;   0028  mov ecx, 0x18
;   002e  call <Reserve>                           ; no roots
;   0033  mov rcx, r14
;   0036  add r14, -0x18
;   003a  jmp .000e
