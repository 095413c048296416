; Rotations, swaps and counts of bits are instructions of baseline x86-64.

define i32 @f(i32 %word, i32 %count) {
  %rotated = call i32 @llvm.fshl.i32(i32 %word, i32 %word, i32 %count)
  %swapped = call i32 @llvm.bswap.i32(i32 %rotated)
  %zeroes = call i32 @llvm.cttz.i32(i32 %swapped, i1 false)
  ret i32 %zeroes
}

; expect:
