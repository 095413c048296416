; A function that passes references to itself twice on a path prefetches beyond each node.

define void @walk(ptr addrspace(1) %node) gc "statepoint-example" {
  %left = load ptr addrspace(1), ptr addrspace(1) %node
  call void @walk(ptr addrspace(1) %left)
  call void @walk(ptr addrspace(1) %left)
  ret void
}

; expect:
; walk:
;   0000  add rsp, -8
;   0004  cmp rsp, [r15+0x38]
;   0008  jl .002f
;   000e  prefetcht0 [rdi+0x1000]
;   0015  mov rdi, [rdi]
;   0018  mov [rsp], rdi
;   001c  call @walk                               ; roots [rsp+0]
;   0021  mov rdi, [rsp]
;   0025  call @walk                               ; no roots
;   002a  add rsp, 8
;   002e  ret
;   002f  add rsp, 8
;   0033  call <StackOverflow>                     ; no roots
;   0038  jmp .000e
