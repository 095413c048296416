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
;   0008  call @sidle_gc                           ; roots [rsp+0]
;   000d  mov rax, [rsp]
;   0011  mov qword ptr [rax], 0
;   0018  cmp rsp, [r15+8]
;   001c  jb .0027
;   0022  add rsp, 8
;   0026  ret
;   0027  call <Poll>                              ; roots rax, [rsp+0]
;   002c  jmp .0022
