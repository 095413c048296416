; Division by a constant becomes a multiplication.

define i64 @f(i64 %n) {
  %tenth = sdiv i64 %n, 10
  ret i64 %tenth
}

; expect:
; f:
;   0000  mov r13, rdi
;   0003  sar r13, 0x3f
;   0007  mov r12, -0x3333333333333333
;   0011  mov rax, r12
;   0014  imul rdi
;   0017  add rdx, rdi
;   001a  sar rdx, 3
;   001e  mov rax, rdx
;   0021  sub rax, r13
;   0024  ret
