; passes: tail-recursion
; Allocas stay outside the loop, `byval` arguments that change places go by way of spares, and the last three stay calls.

declare void @fill(ptr)

define i64 @sum(i64 %left, i64 %total, ptr %same) {
entry:
  %scratch = alloca i64
  call void @fill(ptr %scratch)
  %is_zero = icmp eq i64 %left, 0
  br i1 %is_zero, label %done, label %on
on:
  %less = sub i64 %left, 1
  %more = add i64 %total, %left
  %result = musttail call i64 @sum(i64 %less, i64 %more, ptr %same)
  ret i64 %result
done:
  %final = phi i64 [ %total, %entry ]
  ret i64 %final
}

define void @swap(ptr byval(i64) %a, ptr byval(i64) %b) {
  call void @fill(ptr %a)
  musttail call void @swap(ptr byval(i64) %b, ptr byval(i64) %a)
  ret void
}

define void @growing(i64 %count) {
  %buffer = alloca i8, i64 %count
  call void @fill(ptr %buffer)
  musttail call void @growing(i64 %count)
  ret void
}

define weak void @replaceable() {
  musttail call void @replaceable()
  ret void
}

define void @unmarked() {
  call void @unmarked()
  ret void
}
