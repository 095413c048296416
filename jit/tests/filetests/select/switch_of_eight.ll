; A switch of fewer than nine cases is a tree of compares.

define i64 @f(i64 %n) {
  switch i64 %n, label %other [
    i64 0, label %even
    i64 1, label %odd
    i64 2, label %even
    i64 3, label %odd
    i64 4, label %even
    i64 5, label %odd
    i64 6, label %even
    i64 7, label %odd
  ]
even:
  ret i64 2
odd:
  ret i64 1
other:
  ret i64 0
}

; expect:
; f:
;   0000  cmp rdi, 4
;   0004  jge .0038
;   000a  test rdi, rdi
;   000d  je .0064
;   0013  cmp rdi, 1
;   0017  je .006b
;   001d  cmp rdi, 2
;   0021  je .0064
;   0027  cmp rdi, 3
;   002b  jne .0060
;   0031  mov eax, 1
;   0037  ret
;   0038  cmp rdi, 4
;   003c  je .0064
;   0042  cmp rdi, 5
;   0046  je .006b
;   004c  cmp rdi, 6
;   0050  je .0064
;   0056  cmp rdi, 7
;   005a  je .006b
;   0060  xor eax, eax
;   0063  ret
;   0064  mov eax, 2
;   006a  ret
;   006b  mov eax, 1
;   0071  ret
