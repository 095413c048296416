; Calls a function of a shared library, as a leaf.
declare i64 @step(i64) "gc-leaf-function"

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
