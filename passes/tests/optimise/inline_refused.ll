; passes: inline
; Not inlined: noinline, a call on the way to a trap, and a leaf whose loop would get a poll.

declare void @trap() noreturn cold

define internal i64 @refuses(i64 %x) noinline gc "statepoint-example" {
  ret i64 %x
}

define internal i64 @small(i64 %x) gc "statepoint-example" {
  ret i64 %x
}

define internal void @leaf(i1 %again) "gc-leaf-function" gc "statepoint-example" {
entry:
  br label %loop
loop:
  br i1 %again, label %loop, label %done
done:
  ret void
}

define i64 @f(i64 %x, i1 %fails) gc "statepoint-example" {
entry:
  call void @leaf(i1 %fails)
  br i1 %fails, label %fail, label %done
fail:
  %shown = call i64 @small(i64 %x)
  call void @trap()
  unreachable
done:
  %result = call i64 @refuses(i64 %x)
  ret i64 %result
}
