; A leaf call has a map only for the frame's size, so a reference across it is not listed.

declare i64 @sidle_new_key()

define ptr addrspace(1) @f(ptr addrspace(1) %kept) gc "statepoint-example" {
  %key = call i64 @sidle_new_key() "gc-leaf-function"
  ret ptr addrspace(1) %kept
}

; expect:
; f:
;   0000  add rsp, -8
;   0004  mov [rsp], rdi
;   0008  call @sidle_new_key                      ; no safepoint
;   000d  mov rax, [rsp]
;   0011  add rsp, 8
;   0015  ret
