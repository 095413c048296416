; A checked operation gives its own flag to the branch, and a carry goes into the next addition.

declare i1 @sidle.sadd.overflows(i64, i64)

define i64 @checked(i64 %left, i64 %right) {
  %sum = add i64 %left, %right
  %overflows = call i1 @sidle.sadd.overflows(i64 %left, i64 %right)
  br i1 %overflows, label %fails, label %fits
fits:
  ret i64 %sum
fails:
  unreachable
}

define i64 @high_word(i64 %low, i64 %addend, i64 %high, i64 %more) {
  %sum = add i64 %low, %addend
  %carries = icmp ult i64 %sum, %low
  %carry = zext i1 %carries to i64
  %partial = add i64 %high, %more
  %result = add i64 %partial, %carry
  ret i64 %result
}

; expect:
; checked:
;   0000  mov rax, rdi
;   0003  add rax, rsi
;   0006  jo .000d
;   000c  ret
;   000d  ud2
; high_word:
;   0000  add rsi, rdi
;   0003  cmp rsi, rdi
;   0006  mov rax, rdx
;   0009  adc rax, r8
;   000c  ret
