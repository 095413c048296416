; Lanes that are not whole bytes are packed as bits, inside an aggregate and in an initializer too.
@flags = global <4 x i1> <i1 1, i1 0, i1 1, i1 0>
@nested = global { i8, <3 x i5> } { i8 9, <3 x i5> <i5 3, i5 14, i5 7> }

declare void @sidle_print_i64(i64)

define i32 @main() gc "statepoint-example" {
  %flags = load <4 x i1>, ptr @flags
  %bits = bitcast <4 x i1> %flags to i4
  %five = zext i4 %bits to i64
  call void @sidle_print_i64(i64 %five)

  %whole = load { i8, <3 x i5> }, ptr @nested
  %copy = alloca { i8, <3 x i5> }
  store volatile { i8, <3 x i5> } %whole, ptr %copy
  %again = load volatile { i8, <3 x i5> }, ptr %copy
  %lanes = extractvalue { i8, <3 x i5> } %again, 1
  %wide = zext <3 x i5> %lanes to <3 x i64>
  %three = extractelement <3 x i64> %wide, i32 0
  %fourteen = extractelement <3 x i64> %wide, i32 1
  %seven = extractelement <3 x i64> %wide, i32 2
  call void @sidle_print_i64(i64 %three)
  call void @sidle_print_i64(i64 %fourteen)
  call void @sidle_print_i64(i64 %seven)
  ret i32 0
}

;> 5
;> 3
;> 14
;> 7
