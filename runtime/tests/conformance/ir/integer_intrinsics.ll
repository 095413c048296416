; The checked, saturating and bit-counting intrinsics, at the edges of their ranges.
declare void @sidle_print_i64(i64)

define void @sadd_i32(i32 %a, i32 %b) {
  %pair = call { i32, i1 } @llvm.sadd.with.overflow.i32(i32 %a, i32 %b)
  %result = extractvalue { i32, i1 } %pair, 0
  %overflows = extractvalue { i32, i1 } %pair, 1
  %flag = zext i1 %overflows to i64
  %wide = sext i32 %result to i64
  call void @sidle_print_i64(i64 %wide)
  call void @sidle_print_i64(i64 %flag)
  ret void
}

define void @uadd_i32(i32 %a, i32 %b) {
  %pair = call { i32, i1 } @llvm.uadd.with.overflow.i32(i32 %a, i32 %b)
  %result = extractvalue { i32, i1 } %pair, 0
  %overflows = extractvalue { i32, i1 } %pair, 1
  %flag = zext i1 %overflows to i64
  %wide = sext i32 %result to i64
  call void @sidle_print_i64(i64 %wide)
  call void @sidle_print_i64(i64 %flag)
  ret void
}

define void @sadd_sat_i32(i32 %a, i32 %b) {
  %result = call i32 @llvm.sadd.sat.i32(i32 %a, i32 %b)
  %wide = sext i32 %result to i64
  call void @sidle_print_i64(i64 %wide)
  ret void
}

define void @uadd_sat_i32(i32 %a, i32 %b) {
  %result = call i32 @llvm.uadd.sat.i32(i32 %a, i32 %b)
  %wide = sext i32 %result to i64
  call void @sidle_print_i64(i64 %wide)
  ret void
}

define void @ssub_i8(i8 %a, i8 %b) {
  %pair = call { i8, i1 } @llvm.ssub.with.overflow.i8(i8 %a, i8 %b)
  %result = extractvalue { i8, i1 } %pair, 0
  %overflows = extractvalue { i8, i1 } %pair, 1
  %flag = zext i1 %overflows to i64
  %wide = sext i8 %result to i64
  call void @sidle_print_i64(i64 %wide)
  call void @sidle_print_i64(i64 %flag)
  ret void
}

define void @usub_i8(i8 %a, i8 %b) {
  %pair = call { i8, i1 } @llvm.usub.with.overflow.i8(i8 %a, i8 %b)
  %result = extractvalue { i8, i1 } %pair, 0
  %overflows = extractvalue { i8, i1 } %pair, 1
  %flag = zext i1 %overflows to i64
  %wide = sext i8 %result to i64
  call void @sidle_print_i64(i64 %wide)
  call void @sidle_print_i64(i64 %flag)
  ret void
}

define void @ssub_sat_i8(i8 %a, i8 %b) {
  %result = call i8 @llvm.ssub.sat.i8(i8 %a, i8 %b)
  %wide = sext i8 %result to i64
  call void @sidle_print_i64(i64 %wide)
  ret void
}

define void @usub_sat_i8(i8 %a, i8 %b) {
  %result = call i8 @llvm.usub.sat.i8(i8 %a, i8 %b)
  %wide = sext i8 %result to i64
  call void @sidle_print_i64(i64 %wide)
  ret void
}

define void @smul_i64(i64 %a, i64 %b) {
  %pair = call { i64, i1 } @llvm.smul.with.overflow.i64(i64 %a, i64 %b)
  %result = extractvalue { i64, i1 } %pair, 0
  %overflows = extractvalue { i64, i1 } %pair, 1
  %flag = zext i1 %overflows to i64
  call void @sidle_print_i64(i64 %result)
  call void @sidle_print_i64(i64 %flag)
  ret void
}

define void @umul_i64(i64 %a, i64 %b) {
  %pair = call { i64, i1 } @llvm.umul.with.overflow.i64(i64 %a, i64 %b)
  %result = extractvalue { i64, i1 } %pair, 0
  %overflows = extractvalue { i64, i1 } %pair, 1
  %flag = zext i1 %overflows to i64
  call void @sidle_print_i64(i64 %result)
  call void @sidle_print_i64(i64 %flag)
  ret void
}

define void @ctpop_i64(i64 %a) {
  %result = call i64 @llvm.ctpop.i64(i64 %a)
  call void @sidle_print_i64(i64 %result)
  ret void
}

define void @ctlz_i32(i32 %a) {
  %result = call i32 @llvm.ctlz.i32(i32 %a, i1 false)
  %wide = sext i32 %result to i64
  call void @sidle_print_i64(i64 %wide)
  ret void
}

define void @cttz_i32(i32 %a) {
  %result = call i32 @llvm.cttz.i32(i32 %a, i1 false)
  %wide = sext i32 %result to i64
  call void @sidle_print_i64(i64 %wide)
  ret void
}

define void @bswap_i32(i32 %a) {
  %result = call i32 @llvm.bswap.i32(i32 %a)
  %wide = sext i32 %result to i64
  call void @sidle_print_i64(i64 %wide)
  ret void
}

define void @fshl_i16(i16 %a, i16 %b, i16 %c) {
  %result = call i16 @llvm.fshl.i16(i16 %a, i16 %b, i16 %c)
  %wide = sext i16 %result to i64
  call void @sidle_print_i64(i64 %wide)
  ret void
}

define void @fshr_i16(i16 %a, i16 %b, i16 %c) {
  %result = call i16 @llvm.fshr.i16(i16 %a, i16 %b, i16 %c)
  %wide = sext i16 %result to i64
  call void @sidle_print_i64(i64 %wide)
  ret void
}

define i32 @main() {
  call void @sadd_i32(i32 0, i32 -1)
  call void @uadd_i32(i32 0, i32 -1)
  call void @sadd_sat_i32(i32 0, i32 -1)
  call void @uadd_sat_i32(i32 0, i32 -1)
  call void @sadd_i32(i32 -2147483648, i32 -1)
  call void @uadd_i32(i32 -2147483648, i32 -1)
  call void @sadd_sat_i32(i32 -2147483648, i32 -1)
  call void @uadd_sat_i32(i32 -2147483648, i32 -1)
  call void @sadd_i32(i32 -2147483648, i32 1)
  call void @uadd_i32(i32 -2147483648, i32 1)
  call void @sadd_sat_i32(i32 -2147483648, i32 1)
  call void @uadd_sat_i32(i32 -2147483648, i32 1)
  call void @sadd_i32(i32 1073741824, i32 2)
  call void @uadd_i32(i32 1073741824, i32 2)
  call void @sadd_sat_i32(i32 1073741824, i32 2)
  call void @uadd_sat_i32(i32 1073741824, i32 2)
  call void @sadd_i32(i32 1073741824, i32 -2)
  call void @uadd_i32(i32 1073741824, i32 -2)
  call void @sadd_sat_i32(i32 1073741824, i32 -2)
  call void @uadd_sat_i32(i32 1073741824, i32 -2)
  call void @ssub_i8(i8 0, i8 -1)
  call void @usub_i8(i8 0, i8 -1)
  call void @ssub_sat_i8(i8 0, i8 -1)
  call void @usub_sat_i8(i8 0, i8 -1)
  call void @ssub_i8(i8 -128, i8 -1)
  call void @usub_i8(i8 -128, i8 -1)
  call void @ssub_sat_i8(i8 -128, i8 -1)
  call void @usub_sat_i8(i8 -128, i8 -1)
  call void @ssub_i8(i8 -128, i8 1)
  call void @usub_i8(i8 -128, i8 1)
  call void @ssub_sat_i8(i8 -128, i8 1)
  call void @usub_sat_i8(i8 -128, i8 1)
  call void @ssub_i8(i8 64, i8 2)
  call void @usub_i8(i8 64, i8 2)
  call void @ssub_sat_i8(i8 64, i8 2)
  call void @usub_sat_i8(i8 64, i8 2)
  call void @ssub_i8(i8 64, i8 -2)
  call void @usub_i8(i8 64, i8 -2)
  call void @ssub_sat_i8(i8 64, i8 -2)
  call void @usub_sat_i8(i8 64, i8 -2)
  call void @smul_i64(i64 0, i64 -1)
  call void @umul_i64(i64 0, i64 -1)
  call void @smul_i64(i64 -9223372036854775808, i64 -1)
  call void @umul_i64(i64 -9223372036854775808, i64 -1)
  call void @smul_i64(i64 -9223372036854775808, i64 1)
  call void @umul_i64(i64 -9223372036854775808, i64 1)
  call void @smul_i64(i64 4611686018427387904, i64 2)
  call void @umul_i64(i64 4611686018427387904, i64 2)
  call void @smul_i64(i64 4611686018427387904, i64 -2)
  call void @umul_i64(i64 4611686018427387904, i64 -2)
  call void @ctpop_i64(i64 0)
  call void @ctlz_i32(i32 0)
  call void @cttz_i32(i32 0)
  call void @bswap_i32(i32 0)
  call void @ctpop_i64(i64 -1)
  call void @ctlz_i32(i32 -1)
  call void @cttz_i32(i32 -1)
  call void @bswap_i32(i32 -1)
  call void @ctpop_i64(i64 81985529216437248)
  call void @ctlz_i32(i32 -1985278976)
  call void @cttz_i32(i32 -1985278976)
  call void @bswap_i32(i32 -1985278976)
  call void @fshl_i16(i16 4660, i16 -21555, i16 0)
  call void @fshr_i16(i16 4660, i16 -21555, i16 0)
  call void @fshl_i16(i16 4660, i16 -21555, i16 5)
  call void @fshr_i16(i16 4660, i16 -21555, i16 5)
  call void @fshl_i16(i16 4660, i16 -21555, i16 19)
  call void @fshr_i16(i16 4660, i16 -21555, i16 19)
  ret i32 0
}

;> -1
;> 0
;> -1
;> 0
;> -1
;> -1
;> 2147483647
;> 1
;> 2147483647
;> 1
;> -2147483648
;> -1
;> -2147483647
;> 0
;> -2147483647
;> 0
;> -2147483647
;> -2147483647
;> 1073741826
;> 0
;> 1073741826
;> 0
;> 1073741826
;> 1073741826
;> 1073741822
;> 0
;> 1073741822
;> 1
;> 1073741822
;> -1
;> 1
;> 0
;> 1
;> 1
;> 1
;> 0
;> -127
;> 0
;> -127
;> 1
;> -127
;> 0
;> 127
;> 1
;> 127
;> 0
;> -128
;> 127
;> 62
;> 0
;> 62
;> 0
;> 62
;> 62
;> 66
;> 0
;> 66
;> 1
;> 66
;> 0
;> 0
;> 0
;> 0
;> 0
;> -9223372036854775808
;> 1
;> -9223372036854775808
;> 1
;> -9223372036854775808
;> 0
;> -9223372036854775808
;> 0
;> -9223372036854775808
;> 1
;> -9223372036854775808
;> 0
;> -9223372036854775808
;> 0
;> -9223372036854775808
;> 1
;> 0
;> 32
;> 32
;> 0
;> 64
;> 0
;> 0
;> -1
;> 22
;> 0
;> 10
;> 830345
;> 4660
;> -21555
;> 18069
;> -23202
;> -28251
;> -27271
