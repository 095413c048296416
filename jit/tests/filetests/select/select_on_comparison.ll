; A select absorbs its comparison, and becomes a conditional move.

define i64 @f(i64 %a, i64 %b, i64 %x, i64 %y) {
  %less = icmp ult i64 %a, %b
  %chosen = select i1 %less, i64 %x, i64 %y
  ret i64 %chosen
}

; expect:
; f:
;   0000  cmp rdi, rsi
;   0003  mov rax, r8
;   0006  cmovb rax, rdx
;   000a  ret
