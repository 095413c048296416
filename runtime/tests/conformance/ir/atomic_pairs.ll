; Atomic operations on an `i128` act on both words at once.
declare void @sidle_print_i64(i64)

@pair = global i128 18446744073709551615, align 16

define void @show(i128 %value) noinline {
  %words = bitcast i128 %value to <2 x i64>
  %high = extractelement <2 x i64> %words, i32 1
  %low = extractelement <2 x i64> %words, i32 0
  call void @sidle_print_i64(i64 %high)
  call void @sidle_print_i64(i64 %low)
  ret void
}

define i32 @main() {
  %before = atomicrmw add ptr @pair, i128 3 monotonic
  %carried = load atomic i128, ptr @pair unordered, align 16
  call void @show(i128 %carried)
  ; Only the low word is as expected.
  %lost = cmpxchg ptr @pair, i128 2, i128 7 seq_cst seq_cst
  %has_lost = extractvalue { i128, i1 } %lost, 1
  %found = extractvalue { i128, i1 } %lost, 0
  %won = cmpxchg ptr @pair, i128 %found, i128 %before acq_rel acquire
  %has_won = extractvalue { i128, i1 } %won, 1
  %old = atomicrmw min ptr @pair, i128 -5 seq_cst
  call void @show(i128 %old)
  %least = atomicrmw xchg ptr @pair, i128 0 seq_cst
  store atomic i128 %least, ptr @pair release, align 16
  %last = load i128, ptr @pair
  call void @show(i128 %last)
  %is_right = icmp ugt i1 %has_won, %has_lost
  %status = select i1 %is_right, i32 0, i32 1
  ret i32 %status
}

;> 1
;> 2
;> 0
;> -1
;> -1
;> -5
