; A derived pointer is paired with its base, which is kept alive though nothing reads it again.

declare void @sidle_gc()

define i64 @f(ptr addrspace(1) %array, i64 %index) gc "statepoint-example" {
  %element = getelementptr i64, ptr addrspace(1) %array, i64 %index
  call void @sidle_gc()
  %word = load i64, ptr addrspace(1) %element
  ret i64 %word
}

; expect:
; f:
;   0000  add rsp, -0x10
;   0004  lea rsi, [rdi+rsi*8]
;   0008  mov [rsp], rdi
;   000c  mov [rsp+8], rsi
;   0011  call @sidle_gc                           ; roots [rsp+0], [rsp+8] (derived from [rsp+0])
;   0016  mov r13, [rsp+8]
;   001b  mov rax, [r13]
;   001f  add rsp, 0x10
;   0023  ret
