; A loop of C's calls a function of this module.
declare i64 @repeat(ptr, i64)

define i64 @own_step(i64 %done) {
  %more = add i64 %done, 1
  ret i64 %more
}

define i64 @run(i64 %count) {
  %done = call i64 @repeat(ptr @own_step, i64 %count)
  ret i64 %done
}
