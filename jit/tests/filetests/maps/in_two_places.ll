; A reference that is both in a register and in its slot is listed in both.

declare void @sidle_poll()
declare void @sidle_gc()

define ptr addrspace(1) @f(ptr addrspace(1) %kept) gc "statepoint-example" {
  call void @sidle_gc()
  store i64 0, ptr addrspace(1) %kept
  call void @sidle_poll()
  ret ptr addrspace(1) %kept
}

; expect:
; f:
;   0000  add rsp, -8
;   0004  mov [rsp], rdi
;   0009  call @sidle_gc                           ; roots [rsp+0]
;   000e  mov rax, [rsp]
;   0013  mov qword ptr [rax], 0
;   001c  cmp rsp, [r15+8]
;   0020  jb .002b
;   0026  add rsp, 8
;   002a  ret
;   002b  call <Poll>                              ; roots rax, [rsp+0]
;   0030  jmp .0026
