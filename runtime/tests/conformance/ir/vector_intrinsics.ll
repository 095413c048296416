; Reductions, rearrangements, lanewise intrinsics and SSE2's own, and masked accesses that leave the other lanes alone.
declare ptr addrspace(1) @sidle_alloc_refs(i64)
declare ptr addrspace(1) @sidle_alloc_words(i64)
declare void @sidle_gc()
declare void @sidle_print_i64(i64)

define void @show(<4 x i16> %lanes) noinline {
  %bits = bitcast <4 x i16> %lanes to i64
  call void @sidle_print_i64(i64 %bits)
  ret void
}

define void @show_wide(<2 x i64> %words) noinline {
  %sum = call i64 @llvm.vector.reduce.add.v2i64(<2 x i64> %words)
  call void @sidle_print_i64(i64 %sum)
  ret void
}

define void @numbers(<4 x i16> %a, <4 x i16> %b, <4 x double> %floats) noinline {
  %saturated = call <4 x i16> @llvm.sadd.sat.v4i16(<4 x i16> %a, <4 x i16> %b)
  call void @show(<4 x i16> %saturated)
  %pair = call { <4 x i16>, <4 x i1> } @llvm.umul.with.overflow.v4i16(<4 x i16> %a, <4 x i16> %b)
  %overflows = extractvalue { <4 x i16>, <4 x i1> } %pair, 1
  %mask = bitcast <4 x i1> %overflows to i4
  %number = zext i4 %mask to i64
  call void @sidle_print_i64(i64 %number)
  %reversed = call <4 x i16> @llvm.vector.reverse.v4i16(<4 x i16> %a)
  %counts = call <4 x i16> @llvm.ctlz.v4i16(<4 x i16> %reversed, i1 false)
  call void @show(<4 x i16> %counts)
  %mixed = call <8 x i16> @llvm.vector.interleave2.v8i16(<4 x i16> %a, <4 x i16> %b)
  %upper = call <4 x i16> @llvm.vector.extract.v4i16.v8i16(<8 x i16> %mixed, i64 4)
  call void @show(<4 x i16> %upper)
  %first = call i64 @llvm.experimental.cttz.elts.i64.v4i1(<4 x i1> %overflows, i1 false)
  call void @sidle_print_i64(i64 %first)
  %least = call i16 @llvm.vector.reduce.smin.v8i16(<8 x i16> %mixed)
  %wide = sext i16 %least to i64
  call void @sidle_print_i64(i64 %wide)
  ; In another order, the 1 would be lost.
  %sum = call double @llvm.vector.reduce.fadd.v4f64(double -1.0e100, <4 x double> %floats)
  %rounded = call i64 @llvm.llround.i64.f64(double %sum)
  call void @sidle_print_i64(i64 %rounded)

  call void @llvm.x86.sse2.pause()
  %bytes = bitcast <8 x i16> %mixed to <16 x i8>
  %signs = call i32 @llvm.x86.sse2.pmovmskb.128(<16 x i8> %bytes)
  %signs.wide = zext i32 %signs to i64
  call void @sidle_print_i64(i64 %signs.wide)
  %packed = call <16 x i8> @llvm.x86.sse2.packuswb.128(<8 x i16> %mixed, <8 x i16> splat (i16 77))
  %distances = call <2 x i64> @llvm.x86.sse2.psad.bw(<16 x i8> %bytes, <16 x i8> %packed)
  call void @show_wide(<2 x i64> %distances)
  %shifted = call <8 x i16> @llvm.x86.sse2.psrai.w(<8 x i16> %mixed, i32 3)
  %products = call <4 x i32> @llvm.x86.sse2.pmadd.wd(<8 x i16> %mixed, <8 x i16> %shifted)
  %words = bitcast <4 x i32> %products to <2 x i64>
  call void @show_wide(<2 x i64> %words)
  %pair.of = shufflevector <4 x double> %floats, <4 x double> poison, <2 x i32> <i32 0, i32 3>
  %converted = call <4 x i32> @llvm.x86.sse2.cvtpd2dq(<2 x double> %pair.of)
  %both = bitcast <4 x i32> %converted to <2 x i64>
  call void @show_wide(<2 x i64> %both)
  ret void
}

; The array has three slots, so a fourth lane would lie outside it.
define void @masked(<4 x i1> %three, <4 x i1> %some) noinline {
  %packed = alloca [3 x i64]
  %array = call ptr addrspace(1) @sidle_alloc_refs(i64 3)
  call void @sidle_gc()
  %box = call ptr addrspace(1) @sidle_alloc_words(i64 3)
  call void @llvm.masked.compressstore.v4i64(<4 x i64> <i64 5, i64 60, i64 700, i64 8000>, ptr %packed, <4 x i1> %some)
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %box, ptr %packed, i64 24, i1 false)
  %one = insertelement <4 x ptr addrspace(1)> poison, ptr addrspace(1) %box, i32 0
  %boxes = shufflevector <4 x ptr addrspace(1)> %one, <4 x ptr addrspace(1)> poison, <4 x i32> zeroinitializer
  call void @llvm.masked.store.v4p1.p1(<4 x ptr addrspace(1)> %boxes, ptr addrspace(1) %array, <4 x i1> %three)
  %young = call ptr addrspace(1) @sidle_alloc_words(i64 1)
  %loaded = call <4 x ptr addrspace(1)> @llvm.masked.load.v4p1.p1(ptr addrspace(1) %array, <4 x i1> %three, <4 x ptr addrspace(1)> zeroinitializer)
  %steps = call <4 x i64> @llvm.stepvector.v4i64()
  %fields = getelementptr i64, <4 x ptr addrspace(1)> %loaded, <4 x i64> %steps
  call void @sidle_gc()
  %values = call <4 x i64> @llvm.masked.gather.v4i64.v4p1(<4 x ptr addrspace(1)> %fields, <4 x i1> %three, <4 x i64> splat (i64 90000))
  %sum = call i64 @llvm.vector.reduce.add.v4i64(<4 x i64> %values)
  call void @sidle_print_i64(i64 %sum)
  ret void
}

define i32 @main() {
  call void @numbers(<4 x i16> <i16 1, i16 30000, i16 -30000, i16 0>, <4 x i16> <i16 -2, i16 9000, i16 -9000, i16 200>, <4 x double> <double 1.0e100, double 1.0, double 0.5, double 1.0>)
  %three = call <4 x i1> @llvm.get.active.lane.mask.v4i1.i64(i64 10, i64 13)
  call void @masked(<4 x i1> %three, <4 x i1> <i1 true, i1 false, i1 true, i1 true>)
  ret i32 0
}

;> 56435734977970175
;> 6
;> 4222128945627152
;> 56294999047310032
;> 1
;> -30000
;> 3
;> 20236
;> 1199
;> 526691839631105002
;> 6442450944
;> 98705
