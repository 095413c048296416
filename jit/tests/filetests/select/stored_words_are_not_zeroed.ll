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
;   0005  cmp rcx, [r15]
;   0009  ja .002e
;   000f  mov qword ptr [r14], 0x20000
;   0018  lea rax, [r14+8]
;   001c  mov r14, rcx
;   001f  mov qword ptr [rax+8], 0
;   0028  mov [rax], rdi
;   002d  ret
;   002e  mov ecx, 0x18
;   0034  call <Reserve>                           ; no roots
;   0039  mov rcx, r14
;   003c  add r14, -0x18
;   0040  jmp .000f
