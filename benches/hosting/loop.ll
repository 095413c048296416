; Counts up and down in a plain loop. Each step does no more than a test and two additions.
define i64 @run(i64 %count) noinline {
entry:
  br label %test
test:
  %left = phi i64 [ %count, %entry ], [ %less, %step ]
  %done = phi i64 [ 0, %entry ], [ %more, %step ]
  %finished = icmp eq i64 %left, 0
  br i1 %finished, label %exit, label %step
step:
  %less = sub i64 %left, 1
  %more = add i64 %done, 1
  br label %test
exit:
  ret i64 %done
}
