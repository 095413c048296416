; Rotations, swaps and counts of bits are instructions of baseline x86-64.

define i32 @f(i32 %word, i32 %count) {
  %rotated = call i32 @llvm.fshl.i32(i32 %word, i32 %word, i32 %count)
  %swapped = call i32 @llvm.bswap.i32(i32 %rotated)
  %zeroes = call i32 @llvm.cttz.i32(i32 %swapped, i1 false)
  ret i32 %zeroes
}

; expect:
; f:
;   0000  mov rcx, rsi
;   0003  rol edi, cl
;   0006  bswap edi
;   0009  mov r13, 0x100000000
;   0013  or rdi, r13
;   0016  bsf rax, rdi
;   001a  ret
