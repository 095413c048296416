; A dense switch of nine cases becomes a jump table.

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
    i64 8, label %even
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
;   0000  cmp rdi, 9
;   0007  jae .0019
;   000d  lea rcx, [.0030]
;   0014  jmp qword ptr [rcx+rdi*8+8]
;   0019  xor eax, eax
;   001c  ret
;   001d  mov eax, 1
;   0023  ret
;   0024  mov eax, 2
;   002a  ret
