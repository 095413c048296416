; Integers beyond the tenth go through the thread context, and not on the stack.

define i64 @f([11 x i64] %words) {
  %last = extractvalue [11 x i64] %words, 10
  ret i64 %last
}

; expect:
; f:
;   0000  mov rax, [r15+0x1c0]
;   0007  ret
