; A barrier's comparisons read the thread context in place, and remembering a slot saves no register.
; options: barriers

define ptr addrspace(1) @f(ptr addrspace(1) %object, ptr addrspace(1) %value) gc "statepoint-example" {
  store ptr addrspace(1) %value, ptr addrspace(1) %object
  ret ptr addrspace(1) %value
}

; expect:
; f:
;   0000  mov [rdi], rsi
;   0005  cmp rsi, [r15+0x10]
;   0009  jb .0019
;   000f  cmp rdi, [r15+0x10]
;   0013  jb .001d
;   0019  mov rax, rsi
;   001c  ret
;   001d  cmp rsi, [r15+0x18]
;   0021  jae .0019
;   0027  mov rcx, rdi
;   002a  call <Remember>
;   002f  jmp .0019
