; A load or a store absorbs the offsets that lead to its address.

define void @f(ptr %table, i64 %index) {
  %row = getelementptr i64, ptr %table, i64 %index
  %next = getelementptr i8, ptr %row, i64 16
  %word = load i64, ptr %next
  store i64 %word, ptr %row
  ret void
}

; expect:
; f:
;   0000  mov r13, [rdi+rsi*8+0x10]
;   0005  mov [rdi+rsi*8], r13
;   0009  ret
