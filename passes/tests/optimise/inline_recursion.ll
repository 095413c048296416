; passes: inline
; Two levels for each call, and no call for a base case.

define i64 @fibonacci(i64 %n) gc "statepoint-example" {
entry:
  %small = icmp slt i64 %n, 2
  br i1 %small, label %base, label %step
base:
  ret i64 %n
step:
  %previous = sub i64 %n, 1
  %first = call i64 @fibonacci(i64 %previous)
  %earlier = sub i64 %n, 2
  %second = call i64 @fibonacci(i64 %earlier)
  %sum = add i64 %first, %second
  ret i64 %sum
}
