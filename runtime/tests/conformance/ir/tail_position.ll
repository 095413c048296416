; A `tail call` is in tail position before `unreachable`, before hints, and before its result is put together again.
; options: --stack-size 256K
; stress: 1009
declare void @sidle_print_i64(i64)
declare void @sidle_exit(i64)

define tailcc { i64, i64 } @pair(i64 %left) noinline {
  %is_done = icmp eq i64 %left, 0
  br i1 %is_done, label %done, label %again
again:
  %less = sub i64 %left, 1
  %result = tail call tailcc { i64, i64 } @pair_again(i64 %less)
  %first = extractvalue { i64, i64 } %result, 0
  %second = extractvalue { i64, i64 } %result, 1
  %half = insertvalue { i64, i64 } poison, i64 %first, 0
  %whole = insertvalue { i64, i64 } %half, i64 %second, 1
  ret { i64, i64 } %whole
done:
  ret { i64, i64 } { i64 1, i64 2 }
}

define tailcc { i64, i64 } @pair_again(i64 %left) noinline {
  %result = tail call tailcc { i64, i64 } @pair(i64 %left)
  %is_small = icmp ult i64 %left, 1000000
  call void @llvm.assume(i1 %is_small)
  ret { i64, i64 } %result
}

; This is no tail call.
define tailcc { i64, i64 } @swapped(i64 %left) noinline {
  %result = tail call tailcc { i64, i64 } @pair(i64 %left)
  %first = extractvalue { i64, i64 } %result, 0
  %second = extractvalue { i64, i64 } %result, 1
  %half = insertvalue { i64, i64 } poison, i64 %second, 0
  %whole = insertvalue { i64, i64 } %half, i64 %first, 1
  ret { i64, i64 } %whole
}

define tailcc void @continue(i64 %left) noinline {
  %is_done = icmp eq i64 %left, 0
  br i1 %is_done, label %done, label %again
again:
  %less = sub i64 %left, 1
  tail call tailcc void @continue(i64 %less)
  unreachable
done:
  call void @sidle_exit(i64 0)
  unreachable
}

define i32 @main() {
  %pair = call tailcc { i64, i64 } @swapped(i64 100000)
  %first = extractvalue { i64, i64 } %pair, 0
  call void @sidle_print_i64(i64 %first)
  call tailcc void @continue(i64 100000)
  ret i32 1
}

;> 2
