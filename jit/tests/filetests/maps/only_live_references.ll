; A map lists neither a dead reference nor a live integer.

declare void @sidle_gc()

define i64 @f(ptr addrspace(1) %dead) gc "statepoint-example" {
  %word = load i64, ptr addrspace(1) %dead
  call void @sidle_gc()
  ret i64 %word
}

; expect:
; f:
;   0000  add rsp, -8
;   0004  mov rax, [rdi]
;   0007  mov [rsp], rax
;   000b  call @sidle_gc                           ; no roots
;   0010  mov rax, [rsp]
;   0014  add rsp, 8
;   0018  ret
