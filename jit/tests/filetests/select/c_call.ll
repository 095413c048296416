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
;   0009  lea rcx, [.0048]
;   0010  mov [rsp-8], rcx
;   0015  lea rbx, [rsp-8]
;   001a  mov [r15+0x40], rbx
;   001e  mov [r15+0x30], r14
;   0022  mov rsp, [r15+0x48]
;   0026  mov eax, 1
;   002c  mov byte ptr [r15+0xa0], 1
;   0034  cmp byte ptr [r15+0xa1], 0
;   003c  jne .0070
;   0042  call qword ptr [@c_wait]                 ; roots [rsp+0]
;   0048  mov byte ptr [r15+0xa0], 0
;   0050  cmp byte ptr [r15+0xa1], 0
;   0058  jne .007a
;   005e  mov r14, [r15+0x30]
;   0062  lea rsp, [rbx+8]
;   0066  mov rax, [rsp]
;   006b  add rsp, 8
;   006f  ret
;   0070  call <Cross>
;   0075  jmp .0042
;   007a  call <Cross>
;   007f  jmp .005e
