; The older `llvm.memset`, with its alignment as a fourth argument, is read as LLVM reads it.
declare void @llvm.memset.p0i8.i64(i8*, i8, i64, i32, i1)
declare void @sidle_print_i64(i64)

define i32 @main() gc "statepoint-example" {
  %word = alloca i64, align 8
  store i64 0, i64* %word
  %bytes = bitcast i64* %word to i8*
  call void @llvm.memset.p0i8.i64(i8* %bytes, i8 1, i64 3, i32 8, i1 false)
  %value = load i64, i64* %word
  call void @sidle_print_i64(i64 %value)
  ret i32 0
}

;> 65793
