; Across a call, a live reference is in a slot that the map lists. Its relocate needs no code.

declare void @sidle_gc()

define ptr addrspace(1) @f(ptr addrspace(1) %kept) gc "statepoint-example" {
  call void @sidle_gc()
  ret ptr addrspace(1) %kept
}

; expect:
; f:
;   0000  add rsp, -8
;   0004  mov [rsp], rdi
;   0008  call @sidle_gc                           ; roots [rsp+0]
;   000d  mov rax, [rsp]
;   0011  add rsp, 8
;   0015  ret
