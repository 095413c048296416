; passes: loop-rotate
; A test that follows an invoke moves to the bottom with it, unless the handler is in the loop, which would get two entries.
declare i1 @advance()
declare i32 @sidle_personality(...)

define i64 @handler_outside() personality ptr @sidle_personality {
entry:
  br label %head
head:
  %count = phi i64 [ 0, %entry ], [ %next, %body ]
  %more = invoke i1 @advance() to label %test unwind label %handler
test:
  br i1 %more, label %body, label %exit
body:
  %next = add i64 %count, 1
  br label %head
handler:
  %pad = landingpad token cleanup
  %negated = sub i64 0, %count
  ret i64 %negated
exit:
  ret i64 %count
}

define void @handler_inside() personality ptr @sidle_personality {
entry:
  br label %head
head:
  %more = invoke i1 @advance() to label %test unwind label %handler
test:
  br i1 %more, label %body, label %exit
body:
  br label %head
handler:
  %pad = landingpad token cleanup
  br label %head
exit:
  ret void
}
