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
;   0008  jl .0035
;   000e  prefetcht0 [rdi+0x1000]
;   0017  mov rdi, [rdi]
;   001c  mov [rsp], rdi
;   0021  call @walk                               ; roots [rsp+0]
;   0026  mov rdi, [rsp]
;   002b  call @walk                               ; no roots
;   0030  add rsp, 8
;   0034  ret
;   0035  add rsp, 8
;   0039  call <StackOverflow>                     ; no roots
;   003e  jmp .000e
