; passes: inline
; The option that @half returns is never built, nor tested.

declare void @use(i64)

define internal { i1, i64 } @half(i64 %x) {
entry:
  %bit = and i64 %x, 1
  %odd = icmp ne i64 %bit, 0
  br i1 %odd, label %done, label %even
even:
  %half = ashr i64 %x, 1
  %some = insertvalue { i1, i64 } { i1 true, i64 poison }, i64 %half, 1
  br label %done
done:
  %option = phi { i1, i64 } [ { i1 false, i64 poison }, %entry ], [ %some, %even ]
  ret { i1, i64 } %option
}

define void @f(i64 %x) {
entry:
  %option = call { i1, i64 } @half(i64 %x)
  %is_some = extractvalue { i1, i64 } %option, 0
  br i1 %is_some, label %some, label %none
some:
  %value = extractvalue { i1, i64 } %option, 1
  call void @use(i64 %value)
  ret void
none:
  ret void
}
