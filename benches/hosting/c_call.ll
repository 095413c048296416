; c_leaf.ll, with a call that may block.
declare i64 @step(i64)

define i64 @run(i64 %count) noinline {
entry:
  br label %loop
loop:
  %done = phi i64 [ 0, %entry ], [ %more, %loop ]
  %more = call i64 @step(i64 %done)
  %finished = icmp eq i64 %more, %count
  br i1 %finished, label %exit, label %loop
exit:
  ret i64 %more
}
