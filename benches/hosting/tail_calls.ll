; The steps of loop.ll, in two functions that end by calling each other.
define i64 @ping(i64 %left, i64 %done) noinline {
  %finished = icmp eq i64 %left, 0
  br i1 %finished, label %exit, label %step
step:
  %less = sub i64 %left, 1
  %more = add i64 %done, 1
  %result = musttail call i64 @pong(i64 %less, i64 %more)
  ret i64 %result
exit:
  ret i64 %done
}

define i64 @pong(i64 %left, i64 %done) noinline {
  %finished = icmp eq i64 %left, 0
  br i1 %finished, label %exit, label %step
step:
  %less = sub i64 %left, 1
  %more = add i64 %done, 1
  %result = musttail call i64 @ping(i64 %less, i64 %more)
  ret i64 %result
exit:
  ret i64 %done
}

define i64 @run(i64 %count) {
  %done = call i64 @ping(i64 %count, i64 0)
  ret i64 %done
}
