; Arguments that swap places go round through the scratch register.

define void @f(i64 %a, i64 %b) {
  musttail call void @f(i64 %b, i64 %a)
  ret void
}

; expect:
; f:
;   0000  mov rcx, rdi
;   0003  mov rdi, rsi
;   0006  mov rsi, rcx
;   0009  jmp @f
