; A branch absorbs its comparison, so no flag becomes a value.

define i64 @f(i64 %n) {
  %small = icmp slt i64 %n, 10
  br i1 %small, label %yes, label %no
yes:
  ret i64 1
no:
  ret i64 2
}

; expect:
; f:
;   0000  cmp rdi, 0xa
;   0004  jge .0011
;   000a  mov eax, 1
;   0010  ret
;   0011  mov eax, 2
;   0017  ret
