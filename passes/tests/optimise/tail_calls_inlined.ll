; passes: inline,gvn-hoist,newgvn
; A callee's tail call stays one only at a tail site, and no tail call is hoisted or merged.

declare i64 @last(i64)
declare tailcc i64 @last_of_two(i64, i64)
declare i64 @pure(i64) memory(none)
declare ptr addrspace(1) @sidle_alloc_refs(i64)

define internal i64 @middle(i64 %x) {
entry:
  %is_zero = icmp eq i64 %x, 0
  br i1 %is_zero, label %done, label %on
on:
  %result = musttail call i64 @last(i64 %x)
  ret i64 %result
done:
  ret i64 1
}

define i64 @tail_site(i64 %x) {
  %result = musttail call i64 @middle(i64 %x)
  ret i64 %result
}

define i64 @plain_site(i64 %x) {
  %result = call i64 @middle(i64 %x)
  ret i64 %result
}

define internal tailcc i64 @widen(i64 %x) {
  %result = musttail call tailcc i64 @last_of_two(i64 %x, i64 %x)
  ret i64 %result
}

define tailcc void @drops_result() {
  %result = tail call tailcc i64 @widen(i64 3)
  ret void
}

define i64 @twins(i64 %x) {
entry:
  %is_odd = trunc i64 %x to i1
  br i1 %is_odd, label %odd, label %even
odd:
  %first = musttail call i64 @pure(i64 %x)
  ret i64 %first
even:
  %second = musttail call i64 @pure(i64 %x)
  ret i64 %second
}

define internal i64 @is_odd(i64 %n) {
entry:
  %is_zero = icmp eq i64 %n, 0
  br i1 %is_zero, label %done, label %on
on:
  %less = sub i64 %n, 1
  %result = musttail call i64 @is_even(i64 %less)
  ret i64 %result
done:
  ret i64 0
}

define i64 @is_even(i64 %n) {
entry:
  %is_zero = icmp eq i64 %n, 0
  br i1 %is_zero, label %done, label %on
on:
  %less = sub i64 %n, 1
  %result = musttail call i64 @is_odd(i64 %less)
  ret i64 %result
done:
  ret i64 1
}
