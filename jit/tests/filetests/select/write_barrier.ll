; A barrier's comparisons read the thread context in place, and remembering a slot saves no register.
; options: barriers

define ptr addrspace(1) @f(ptr addrspace(1) %object, ptr addrspace(1) %value) gc "statepoint-example" {
  store ptr addrspace(1) %value, ptr addrspace(1) %object
  ret ptr addrspace(1) %value
}

; expect:
; f:
;   0000  mov [rdi], rsi
;   0003  cmp rsi, [r15+0x78]
;   0007  jb .0017
;   000d  cmp rdi, [r15+0x10]
;   0011  jb .001b
;   0017  mov rax, rsi
;   001a  ret
;   001b  cmp rsi, [r15+0x18]
;   001f  jae .0017
;   0025  mov rcx, rdi
;   0028  call <Remember>
;   002d  jmp .0017
