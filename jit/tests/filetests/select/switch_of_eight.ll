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
;   0007  jge .0044
;   000d  test rdi, rdi
;   0010  je .007c
;   0016  cmp rdi, 1
;   001d  je .0083
;   0023  cmp rdi, 2
;   002a  je .007c
;   0030  cmp rdi, 3
;   0037  jne .0078
;   003d  mov eax, 1
;   0043  ret
;   0044  cmp rdi, 4
;   004b  je .007c
;   0051  cmp rdi, 5
;   0058  je .0083
;   005e  cmp rdi, 6
;   0065  je .007c
;   006b  cmp rdi, 7
;   0072  je .0083
;   0078  xor eax, eax
;   007b  ret
;   007c  mov eax, 2
;   0082  ret
;   0083  mov eax, 1
;   0089  ret
