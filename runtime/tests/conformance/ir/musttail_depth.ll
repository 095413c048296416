; A `musttail` call gives up its caller's frame, so 4,000 of them fit although their frames would take 512 MiB.
declare void @sidle_print_i64(i64)

define i64 @even(i64 %left, i64 %sum) noinline gc "statepoint-example" {
entry:
  %scratch = alloca [16384 x i64]
  %cell = getelementptr i64, ptr %scratch, i64 %left
  store volatile i64 %left, ptr %cell
  %term = load volatile i64, ptr %cell
  %finished = icmp eq i64 %left, 0
  br i1 %finished, label %exit, label %again
again:
  %left.next = sub i64 %left, 1
  %sum.next = add i64 %sum, %term
  %result = musttail call i64 @odd(i64 %left.next, i64 %sum.next)
  ret i64 %result
exit:
  ret i64 %sum
}

define i64 @odd(i64 %left, i64 %sum) noinline gc "statepoint-example" {
  %scratch = alloca [16384 x i64]
  %cell = getelementptr i64, ptr %scratch, i64 %left
  store volatile i64 %left, ptr %cell
  %term = load volatile i64, ptr %cell
  %left.next = sub i64 %left, 1
  %sum.next = add i64 %sum, %term
  %result = musttail call i64 @even(i64 %left.next, i64 %sum.next)
  ret i64 %result
}

define i32 @main() gc "statepoint-example" {
  %sum = call i64 @even(i64 4000, i64 0)
  call void @sidle_print_i64(i64 %sum)
  ret i32 0
}

;> 8002000
