; Narrow integers are kept zero-extended: a sum is cut, and `zext` costs nothing.

define i64 @f(i8 %a, i8 %b) {
  %sum = add i8 %a, %b
  %wide = zext i8 %sum to i64
  ret i64 %wide
}

; expect:
; f:
;   0000  add rdi, rsi
;   0003  movzx eax, dil
;   0007  ret
