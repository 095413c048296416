; passes: early-cse,gvn-hoist
; The store dies with its edge. That makes the memory phi of %latch trivial, and then that of %head, which is the first
; input of the phi of %exit. Removing phis while those inputs are collected would leave a removed one among them.
define i64 @cascade(ptr %p, i1 %c, i1 %d) {
entry:
  br label %head
head:
  br i1 %c, label %exit, label %body
body:
  br i1 false, label %dead, label %latch
dead:
  store i64 1, ptr %p
  br i1 %d, label %latch, label %exit
latch:
  br i1 %d, label %head, label %exit
exit:
  br i1 %d, label %left, label %right
left:
  %x = load i64, ptr %p
  ret i64 %x
right:
  %y = load i64, ptr %p
  %z = add i64 %y, 1
  ret i64 %z
}
