; A poll's slow path saves every register, so a reference stays in its register.

declare void @sidle_poll()

define ptr addrspace(1) @f(ptr addrspace(1) %kept) gc "statepoint-example" {
  call void @sidle_poll()
  ret ptr addrspace(1) %kept
}

; expect:
; f:
;   0000  cmp rsp, [r15+8]
;   0004  jb .000e
;   000a  mov rax, rdi
;   000d  ret
;   000e  call <Poll>                              ; roots rdi
;   0013  jmp .000a
