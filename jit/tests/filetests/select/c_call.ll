; Any other call of C crosses with no fence, and a reference waits in its slot.
declare void @c_wait(double)

define ptr addrspace(1) @f(ptr addrspace(1) %kept, double %seconds) gc "statepoint-example" {
  call void @c_wait(double %seconds)
  ret ptr addrspace(1) %kept
}

; expect:
; f:
;   0000  add rsp, -8
;   0004  mov [rsp], rdi
;   0008  lea rcx, [.0047]
;   000f  mov [rsp-8], rcx
;   0014  lea rbx, [rsp-8]
;   0019  mov [r15+0x40], rbx
;   001d  mov [r15+0x30], r14
;   0021  mov rsp, [r15+0x48]
;   0025  mov eax, 1
;   002b  mov byte ptr [r15+0xa8], 1
;   0033  cmp byte ptr [r15+0xa9], 0
;   003b  jne .006e
;   0041  call qword ptr [@c_wait]                 ; roots [rsp+0]
;   0047  mov byte ptr [r15+0xa8], 0
;   004f  cmp byte ptr [r15+0xa9], 0
;   0057  jne .0078
;   005d  mov r14, [r15+0x30]
;   0061  lea rsp, [rbx+8]
;   0065  mov rax, [rsp]
;   0069  add rsp, 8
;   006d  ret
;   006e  call <Cross>
;   0073  jmp .0041
;   0078  call <Cross>
;   007d  jmp .005d
