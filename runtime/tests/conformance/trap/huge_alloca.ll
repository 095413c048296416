; An alloca that does not fit is a stack overflow, even if its size wraps round.
; trap: stack overflow
@count = global i64 2305843009213693953

define i32 @main() {
  %count = load volatile i64, ptr @count
  %words = alloca i64, i64 %count
  store volatile i64 1, ptr %words
  ret i32 0
}
