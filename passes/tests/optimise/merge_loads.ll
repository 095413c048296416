; passes: newgvn
; The count is stored before the loop and in it, so its load becomes a phi. So does the load through %either.
define i64 @count(ptr %counter, ptr %other, i1 %c) {
entry:
  store i64 0, ptr %counter
  br label %head
head:
  %count = load i64, ptr %counter
  %next = add i64 %count, 1
  store i64 %next, ptr %counter
  %more = icmp slt i64 %next, 10
  br i1 %more, label %head, label %done
done:
  br i1 %c, label %read, label %join
read:
  %seen = load i64, ptr %other
  br label %join
join:
  %either = phi ptr [ %counter, %done ], [ %other, %read ]
  %last = load i64, ptr %either
  ret i64 %last
}
