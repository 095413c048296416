; Integers of more than 64 bits in globals, the heap, calls, aggregates, vectors, phis and switches, across collections.
declare ptr addrspace(1) @sidle_alloc_words(i64)
declare void @sidle_gc()
declare void @sidle_print_i64(i64)

@table = global { i8, i128, [2 x i72] } { i8 1, i128 -170141183460469231731687303715884105727, [2 x i72] [i72 -2, i72 u0x80FFFFFFFFFFFFFFFF] }
@lanes = global <2 x i100> <i100 633825300114114700748351602687, i100 -3>

define void @show(i128 %value) noinline {
  %shifted = ashr i128 %value, 64
  %high = trunc i128 %shifted to i64
  %low = trunc i128 %value to i64
  call void @sidle_print_i64(i64 %high)
  call void @sidle_print_i64(i64 %low)
  ret void
}

define { i1, i128 } @factorial(i128 %n) noinline {
entry:
  br label %loop
loop:
  %i = phi i128 [ %n, %entry ], [ %next, %fits ]
  %product = phi i128 [ 1, %entry ], [ %more, %fits ]
  %pair = call { i128, i1 } @llvm.umul.with.overflow.i128(i128 %product, i128 %i)
  %more = extractvalue { i128, i1 } %pair, 0
  %overflows = extractvalue { i128, i1 } %pair, 1
  br i1 %overflows, label %too_large, label %fits
fits:
  call void @sidle_gc()
  %next = sub i128 %i, 1
  %is_done = icmp eq i128 %next, 0
  br i1 %is_done, label %done, label %loop
too_large:
  ret { i1, i128 } { i1 false, i128 18446744073709551616 }
done:
  %result = insertvalue { i1, i128 } { i1 true, i128 poison }, i128 %more, 1
  ret { i1, i128 } %result
}

define i64 @classify(i128 %value) noinline {
  switch i128 %value, label %other [ i128 18446744073709551616, label %large  i128 0, label %zero  i128 -1, label %large ]
large:
  ret i64 1
zero:
  ret i64 2
other:
  ret i64 3
}

define <2 x i100> @squares(<2 x i100> %vector, i32 %lane) noinline {
  %squares = mul <2 x i100> %vector, %vector
  %swapped = shufflevector <2 x i100> %squares, <2 x i100> %vector, <2 x i32> <i32 1, i32 2>
  %chosen = extractelement <2 x i100> %squares, i32 %lane
  %is_less = icmp slt <2 x i100> %vector, zeroinitializer
  %both = insertelement <2 x i100> %swapped, i100 %chosen, i32 1
  %result = select <2 x i1> %is_less, <2 x i100> %both, <2 x i100> %swapped
  ret <2 x i100> %result
}

define i32 @main() {
  %object = call ptr addrspace(1) @sidle_alloc_words(i64 3)
  %field = getelementptr i64, ptr addrspace(1) %object, i128 1
  %fits = call { i1, i128 } @factorial(i128 34)
  %value = extractvalue { i1, i128 } %fits, 1
  store i128 %value, ptr addrspace(1) %field, align 8
  %fails = call { i1, i128 } @factorial(i128 35)
  %loaded = load i128, ptr addrspace(1) %field, align 8
  call void @show(i128 %loaded)
  %marker = extractvalue { i1, i128 } %fails, 1
  %first = call i64 @classify(i128 %marker)
  call void @sidle_print_i64(i64 %first)
  %second = call i64 @classify(i128 18446744073709551615)
  call void @sidle_print_i64(i64 %second)

  %row = load { i8, i128, [2 x i72] }, ptr @table
  %least = extractvalue { i8, i128, [2 x i72] } %row, 1
  call void @show(i128 %least)
  %odd = extractvalue { i8, i128, [2 x i72] } %row, 2, 1
  %extended = sext i72 %odd to i128
  call void @show(i128 %extended)

  %vector = load <2 x i100>, ptr @lanes
  %squares = call <2 x i100> @squares(<2 x i100> %vector, i32 0)
  store <2 x i100> %squares, ptr @lanes
  %bits = load i200, ptr @lanes
  %upper = lshr i200 %bits, 90
  %middle = trunc i200 %upper to i128
  call void @show(i128 %middle)

  %floats = bitcast i128 %loaded to <4 x float>
  %turned = shufflevector <4 x float> %floats, <4 x float> poison, <4 x i32> <i32 1, i32 2, i32 3, i32 0>
  %flags = bitcast <4 x float> %turned to <128 x i1>
  %inverted = xor <128 x i1> %flags, splat (i1 true)
  %whole = bitcast <128 x i1> %inverted to i128
  call void @show(i128 %whole)
  ret i32 0
}

;> -2442141968323793790
;> 4926277576697053184
;> 1
;> 3
;> -9223372036854775808
;> 1
;> -128
;> -1
;> 0
;> 1024
;> -3726361810
;> 6990522846093138084
