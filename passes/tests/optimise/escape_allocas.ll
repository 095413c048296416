; passes: scalar-replace
; Lifetime markers go with their alloca, and a count of 2 in two bits is not negative.

define i64 @marked(i64 %x) {
  %pair = alloca i64, i2 2
  call void @llvm.lifetime.start.p0(ptr %pair)
  %second = getelementptr i64, ptr %pair, i64 1
  store i64 %x, ptr %second
  %loaded = load i64, ptr %second
  call void @llvm.lifetime.end.p0(ptr %pair)
  ret i64 %loaded
}
