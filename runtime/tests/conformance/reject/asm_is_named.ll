; Machine instructions in a call cannot run, and the message says what they are.
declare void @sidle_print_i64(i64)

define i32 @main() gc "statepoint-example" {
  %sum = call i64 asm "leaq 1($1), $0", "=r,r"(i64 41)  ;~ inline assembly can run only if it is empty
  call void @sidle_print_i64(i64 %sum)
  ret i32 0
}
