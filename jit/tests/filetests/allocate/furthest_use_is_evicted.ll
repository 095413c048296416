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
;   0009  mov r12, [rdi]
;   000e  mov r11, [rdi]
;   0013  mov r10, [rdi]
;   0018  mov r9, [rdi]
;   001d  mov r8, [rdi]
;   0022  mov rsi, [rdi]
;   0027  mov rbp, [rdi]
;   002c  mov rbx, [rdi]
;   0031  mov rdx, [rdi]
;   0036  mov rax, [rdi]
;   003b  mov [rsp], r8
;   0040  mov r8, [rdi]
;   0045  mov [rdi], r13
;   004a  mov [rdi], r12
;   004f  mov [rdi], r11
;   0054  mov [rdi], r10
;   0059  mov [rdi], r9
;   005e  mov [rdi], rsi
;   0063  mov [rdi], rbp
;   0068  mov [rdi], rbx
;   006d  mov [rdi], rdx
;   0072  mov [rdi], rax
;   0077  mov [rdi], r8
;   007c  mov r13, [rsp]
;   0081  mov [rdi], r13
;   0086  add rsp, 8
;   008a  ret
