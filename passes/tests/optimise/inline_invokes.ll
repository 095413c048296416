; passes: inline
; An invoked callee's calls unwind to the site's pad, and a callee with pads brings its personality if it can.

declare i32 @personality(...)
declare i32 @other_personality(...)
declare i64 @work(i64)
declare void @safe() nounwind

define internal i64 @twice(i64 %x) {
  %once = call i64 @work(i64 %x)
  call void @safe()
  %again = call i64 @work(i64 %once)
  ret i64 %again
}

define internal i64 @next(i64 %x) {
  %next = add i64 %x, 1
  ret i64 %next
}

define i64 @guarded(i64 %x) personality ptr @personality {
entry:
  %first = invoke i64 @next(i64 %x) to label %on unwind label %pad
on:
  %second = invoke i64 @twice(i64 %first) to label %more unwind label %pad
more:
  %third = invoke i64 @work(i64 %second) to label %done unwind label %pad
done:
  ret i64 %third
pad:
  %stage = phi i64 [ 1, %entry ], [ 2, %on ], [ 3, %more ]
  %caught = landingpad { ptr, i32 } cleanup
  ret i64 %stage
}

define internal i64 @catches() personality ptr @personality {
entry:
  %result = invoke i64 @work(i64 0) to label %done unwind label %pad
done:
  ret i64 %result
pad:
  %caught = landingpad { ptr, i32 } catch ptr null
  ret i64 -1
}

define i64 @takes_pad() {
  %result = call i64 @catches()
  ret i64 %result
}

define i64 @has_another() personality ptr @other_personality {
entry:
  %first = call i64 @catches()
  %second = invoke i64 @work(i64 %first) to label %done unwind label %pad
done:
  ret i64 %second
pad:
  %caught = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %caught
}
