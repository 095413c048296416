; passes: form-selects
; A division is not run ahead of its guard.

define i64 @distance(i64 %a, i64 %b) {
entry:
  %less = icmp slt i64 %a, %b
  br i1 %less, label %up, label %down
up:
  %rise = sub i64 %b, %a
  br label %done
down:
  %fall = sub i64 %a, %b
  br label %done
done:
  %distance = phi i64 [ %rise, %up ], [ %fall, %down ]
  ret i64 %distance
}

define i64 @ratio(i64 %a, i64 %b) {
entry:
  %zero = icmp eq i64 %b, 0
  br i1 %zero, label %done, label %divide
divide:
  %quotient = udiv i64 %a, %b
  br label %done
done:
  %ratio = phi i64 [ 0, %entry ], [ %quotient, %divide ]
  ret i64 %ratio
}
