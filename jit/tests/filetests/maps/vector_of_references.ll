; Each lane of a vector of references is a root of its own.

declare void @sidle_gc()

define <2 x ptr addrspace(1)> @f(<2 x ptr addrspace(1)> %pair) gc "statepoint-example" {
  call void @sidle_gc()
  ret <2 x ptr addrspace(1)> %pair
}

; expect:
; f:
;   0000  add rsp, -0x10
;   0004  mov [rsp], rdi
;   0008  mov [rsp+8], rsi
;   000d  call @sidle_gc                           ; roots [rsp+0], [rsp+8]
;   0012  mov rax, [rsp]
;   0016  mov rdi, [rsp+8]
;   001b  add rsp, 0x10
;   001f  ret
