; A tail call closes the frame and jumps.

define i64 @f(i64 %n) {
  %word = alloca i64
  store volatile i64 %n, ptr %word
  %result = musttail call i64 @f(i64 %n)
  ret i64 %result
}

; expect:
; f:
;   0000  add rsp, -8
;   0004  mov [rsp], rdi
;   0008  add rsp, 8
;   000c  jmp @f
