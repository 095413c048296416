; An alloca in a loop keeps one place if its callees only use it, so the loop needs no more stack than one iteration does.
; options: --stack-size 256K
; interpret: never
declare void @sidle_print_i64(i64)

define void @set(ptr %cell, i64 %value) noinline {
  %local = alloca ptr
  store ptr %cell, ptr %local
  %again = load ptr, ptr %local
  store i64 %value, ptr %again
  ret void
}

define i32 @main() {
entry:
  br label %loop
loop:
  %count = phi i64 [ 0, %entry ], [ %next, %loop ]
  %cell = alloca [1000 x i64]
  call void @set(ptr %cell, i64 %count)
  %value = load i64, ptr %cell
  %next = add i64 %value, 1
  %done = icmp eq i64 %next, 500
  br i1 %done, label %exit, label %loop
exit:
  call void @sidle_print_i64(i64 %next)
  ret i32 0
}

;> 500
