; Twelve registers cannot hold the pointer and twelve words, so the word that is used last goes to a slot.

define void @f(ptr %cell) {
  %v0 = load volatile i64, ptr %cell
  %v1 = load volatile i64, ptr %cell
  %v2 = load volatile i64, ptr %cell
  %v3 = load volatile i64, ptr %cell
  %v4 = load volatile i64, ptr %cell
  %v5 = load volatile i64, ptr %cell
  %v6 = load volatile i64, ptr %cell
  %v7 = load volatile i64, ptr %cell
  %v8 = load volatile i64, ptr %cell
  %v9 = load volatile i64, ptr %cell
  %v10 = load volatile i64, ptr %cell
  %v11 = load volatile i64, ptr %cell
  store volatile i64 %v0, ptr %cell
  store volatile i64 %v1, ptr %cell
  store volatile i64 %v2, ptr %cell
  store volatile i64 %v3, ptr %cell
  store volatile i64 %v4, ptr %cell
  store volatile i64 %v6, ptr %cell
  store volatile i64 %v7, ptr %cell
  store volatile i64 %v8, ptr %cell
  store volatile i64 %v9, ptr %cell
  store volatile i64 %v10, ptr %cell
  store volatile i64 %v11, ptr %cell
  store volatile i64 %v5, ptr %cell
  ret void
}

; expect:
; f:
;   0000  add rsp, -8
;   0004  mov r13, [rdi]
;   0007  mov r12, [rdi]
;   000a  mov r11, [rdi]
;   000d  mov r10, [rdi]
;   0010  mov r9, [rdi]
;   0013  mov r8, [rdi]
;   0016  mov rsi, [rdi]
;   0019  mov rbp, [rdi]
;   001c  mov rbx, [rdi]
;   001f  mov rdx, [rdi]
;   0022  mov rax, [rdi]
;   0025  mov [rsp], r8
;   0029  mov r8, [rdi]
;   002c  mov [rdi], r13
;   002f  mov [rdi], r12
;   0032  mov [rdi], r11
;   0035  mov [rdi], r10
;   0038  mov [rdi], r9
;   003b  mov [rdi], rsi
;   003e  mov [rdi], rbp
;   0041  mov [rdi], rbx
;   0044  mov [rdi], rdx
;   0047  mov [rdi], rax
;   004a  mov [rdi], r8
;   004d  mov r13, [rsp]
;   0051  mov [rdi], r13
;   0054  add rsp, 8
;   0058  ret
