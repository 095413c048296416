; passes: newgvn
; An invoke's block dominates the join, but its result does not exist on the way through the pad.

declare i32 @personality(...)
declare i64 @work()

define i64 @f() personality ptr @personality {
entry:
  %result = invoke i64 @work() to label %returned unwind label %pad
returned:
  br label %join
pad:
  %caught = landingpad token cleanup
  br label %join
join:
  %merged = phi i64 [ %result, %returned ], [ poison, %pad ]
  ret i64 %merged
}
