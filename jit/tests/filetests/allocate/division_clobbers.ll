; A division overwrites `rax` and `rdx`, so the third argument moves out of `rdx` first.

define i64 @f(i64 %a, i64 %b, i64 %kept) {
  %quotient = udiv i64 %a, %b
  %sum = add i64 %quotient, %kept
  ret i64 %sum
}

; expect:
; f:
;   0000  mov r13, rdx
;   0003  mov rcx, rsi
;   0006  mov rax, rdi
;   0009  xor edx, edx
;   000b  div rcx
;   000e  add rax, r13
;   0011  ret
