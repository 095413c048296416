; The count of an `alloca` is unsigned, so `i8 200` asks for 200 elements.
declare void @sidle_print_i64(i64)

define i32 @main() gc "statepoint-example" {
  %before = alloca i8
  %buffer = alloca i8, i8 200
  %after = alloca i8
  store volatile i8 1, ptr %before
  store volatile i8 2, ptr %after
  call void @llvm.memset.p0.i64(ptr %buffer, i8 40, i64 200, i1 true)
  %end = getelementptr i8, ptr %buffer, i64 199
  %last = load volatile i8, ptr %end
  %one = load volatile i8, ptr %before
  %two = load volatile i8, ptr %after
  %neighbours = add i8 %one, %two
  %sum = add i8 %last, %neighbours
  %wide = zext i8 %sum to i64
  call void @sidle_print_i64(i64 %wide)
  ret i32 0
}

;> 43
