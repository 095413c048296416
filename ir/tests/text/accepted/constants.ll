; Every kind of type and constant.
%pair = type { i32, ptr }
%packed = type <{ i8, i64 }>
%unknown = type opaque
%"quoted name" = type { %pair, [2 x %later] }
%later = type { double }
%row = type { i8, i8, i8, i8, i8, i8, i8, i8, i8, i8, i8, i8, i8, i8, i8, i8 }
%table = type { %row, %row, %row }

@text = private unnamed_addr constant [7 x i8] c"a\22\\b\0A\ff\00", align 1
@pair = global %pair { i32 -1, ptr @text }
@packed = global %packed <{ i8 255, i64 u0xFFFF }>
@unknown = external global %unknown
@nested = global %"quoted name" { %pair zeroinitializer, [2 x %later] [%later { double 2.5e-1 }, %later undef] }
@table = global %table zeroinitializer
@empty = global { {}, [0 x i8] } { {} {}, [0 x i8] [] }
@wide = global [3 x i128] [i128 -2, i128 18446744073709551616, i128 poison]
@odd = global { i1, i31 } { i1 true, i31 1073741824 }
@floats = global [4 x double] [double -0.0, double 1.0e+300, double 0x7FF8000000000001, double +3.]
@single = global float 0x3FB99999A0000000
@others = global { half, bfloat, x86_fp80, fp128, half } { half 0xH3C00, bfloat 0xR3F80, x86_fp80 0xK3FFF8000000000000000, fp128 zeroinitializer, half 1.5 }
@lanes = global <3 x i16> <i16 1, i16 undef, i16 3>
@splat = global <2 x ptr> splat (ptr @pair)
@field = global ptr getelementptr inbounds nuw (%"quoted name", ptr @nested, i32 0, i32 1, i64 1)
@small = global ptr addrspace(1) inttoptr (i8 -1 to ptr addrspace(1))
@distance = global i32 trunc (i64 sub nsw (i64 ptrtoint (ptr @pair to i64), i64 ptrtoint (ptr @text to i64)) to i32)
@cast = global ptr addrspace(3) addrspacecast (ptr @pair to ptr addrspace(3))
@0 = internal global ptr @0
@targets = global [2 x ptr] [ptr blockaddress(@jump, %"the end"), ptr blockaddress(@jump, %1)]

define <vscale x 2 x i32> @scalable(<vscale x 2 x i32> %v) {
  %first = shufflevector <vscale x 2 x i32> %v, <vscale x 2 x i32> poison, <vscale x 2 x i32> zeroinitializer
  %sum = add <vscale x 2 x i32> %first, splat (i32 7)
  ret <vscale x 2 x i32> %sum
}

define void @jump(ptr %to) {
  indirectbr ptr %to, [label %1, label %"the end"]
1:
  br label %"the end"
"the end":
  ret void
}
