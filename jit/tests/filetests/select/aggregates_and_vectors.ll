; Each scalar has a register of its own, so taking a vector or an aggregate apart needs no code.

define i64 @f({ i64, <2 x i64> } %both) {
  %lanes = extractvalue { i64, <2 x i64> } %both, 1
  %last = extractelement <2 x i64> %lanes, i32 1
  ret i64 %last
}

; expect:
; f:
;   0000  mov rax, rdx
;   0003  ret
