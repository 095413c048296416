; passes: newgvn
; While %i is taken to be 0, all three stores and the memory phi of %merge are one class. Then the stores of %i leave,
; the phi leads the class and leaves too as the last phi, and the store of 0 must lead it.
declare void @refill(ptr)

define i64 @leader(ptr %p, i1 %c, i1 %d, i64 %n) {
entry:
  br label %head
head:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  call void @refill(ptr %p)
  br i1 %c, label %counter, label %zero
counter:
  store i64 %i, ptr %p
  br i1 %d, label %again, label %merge
again:
  store i64 %i, ptr %p
  br label %merge
merge:
  call void @refill(ptr %p)
  br label %latch
zero:
  store i64 0, ptr %p
  br label %latch
latch:
  %seen = load i64, ptr %p
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %head, label %exit
exit:
  ret i64 %seen
}
