; passes: inline
; A `byval` callee works on a copy, inlined or not, and an `sret` one on its caller's memory.

declare void @scribble_elsewhere(ptr byval(i64))
declare void @show(i64)

define internal void @scribble(ptr byval({ i64, i64 }) align 32 %copy) {
  %old = load i64, ptr %copy
  store i64 99, ptr %copy
  call void @show(i64 %old)
  ret void
}

define internal void @fill(ptr sret(i64) %result) {
  store i64 5, ptr %result
  ret void
}

define i64 @inlined(ptr %pair) {
  store i64 7, ptr %pair
  call void @scribble(ptr byval({ i64, i64 }) align 32 %pair)
  %after = load i64, ptr %pair
  ret i64 %after
}

define i64 @called() {
  %number = alloca i64
  call void @fill(ptr sret(i64) %number)
  call void @scribble_elsewhere(ptr byval(i64) %number)
  %after = load i64, ptr %number
  ret i64 %after
}
