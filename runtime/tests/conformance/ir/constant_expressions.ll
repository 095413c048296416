; Constant expressions in instructions and initialisers, a table of relative pointers, and floats that only lie in memory.
declare void @sidle_print_i64(i64)

@words = global [4 x i64] [i64 10, i64 20, i64 30, i64 40], align 64
@other = constant i64 50
@relative = constant [2 x i32] [
  i32 trunc (i64 sub (i64 ptrtoint (ptr @other to i64), i64 ptrtoint (ptr @relative to i64)) to i32),
  i32 trunc (i64 sub (i64 ptrtoint (ptr getelementptr (i64, ptr @words, i64 2) to i64), i64 ptrtoint (ptr @relative to i64)) to i32)
]
@folded = global { i64, i32, <2 x i32>, i128 } {
  i64 bitcast (<2 x float> <float 1.0, float -2.0> to i64),
  i32 extractelement (<2 x i32> add (<2 x i32> <i32 1, i32 2>, <2 x i32> <i32 10, i32 20>), i32 1),
  <2 x i32> shufflevector (<2 x i32> <i32 1, i32 2>, <2 x i32> insertelement (<2 x i32> zeroinitializer, i32 7, i32 0), <2 x i32> <i32 2, i32 1>),
  i128 sub (i128 1, i128 36893488147419103232)
}
@union = global { x86_fp80, half, i64 } { x86_fp80 0xK3FFF8000000000000000, half 0xH3C00, i64 6 }

define void @show_at(ptr %address) noinline {
  %word = load i64, ptr %address, align 1
  call void @sidle_print_i64(i64 %word)
  ret void
}

define i32 @main() {
entry:
  call void @sidle_print_i64(i64 sub (i64 ptrtoint (ptr getelementptr (i64, ptr @words, i64 3) to i64), i64 ptrtoint (ptr @words to i64)))
  call void @show_at(ptr inttoptr (i64 xor (i64 ptrtoint (ptr @words to i64), i64 8) to ptr))
  br label %join
join:
  %low = phi <2 x i4> [ <i4 trunc (i64 ptrtoint (ptr getelementptr (i8, ptr @words, i64 5) to i64) to i4), i4 2>, %entry ]
  %byte = bitcast <2 x i4> %low to i8
  %number = zext i8 %byte to i64
  call void @sidle_print_i64(i64 %number)
  %first = call ptr @llvm.load.relative.i64(ptr @relative, i64 0)
  call void @show_at(ptr %first)
  %second = call ptr @llvm.load.relative.i64(ptr @relative, i64 4)
  call void @show_at(ptr %second)
  call void @show_at(ptr @folded)
  %lane = load i32, ptr getelementptr (i8, ptr @folded, i64 8)
  %lane.wide = zext i32 %lane to i64
  call void @sidle_print_i64(i64 %lane.wide)
  call void @show_at(ptr getelementptr (i8, ptr @folded, i64 16))
  call void @show_at(ptr getelementptr (i8, ptr @folded, i64 40))
  call void @show_at(ptr getelementptr (i8, ptr @union, i64 2))
  call void @show_at(ptr getelementptr (i8, ptr @union, i64 24))
  %size = call i64 @llvm.objectsize.i64.p0(ptr %second, i1 true, i1 true, i1 false)
  %is_known = call i1 @llvm.is.constant.i64(i64 %number)
  %is_sound = icmp ule i64 %size, 16
  %status = select i1 %is_sound, i32 0, i32 1
  ret i32 %status
}

;> 24
;> 20
;> 37
;> 50
;> 30
;> -4611686017362034688
;> 22
;> 8589934599
;> -2
;> 4611545280939032576
;> 6
