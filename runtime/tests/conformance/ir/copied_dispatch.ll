; Each case of this loop ends in its own copy of the dispatch, poll and all, with a derived pointer for a program counter.
declare ptr addrspace(1) @sidle_alloc_bytes(i64)
declare ptr addrspace(1) @sidle_alloc_words(i64)
declare void @sidle_print_i64(i64)

define i64 @run(ptr addrspace(1) %code) noinline {
entry:
  br label %dispatch
dispatch:
  %at = phi ptr addrspace(1) [ %code, %entry ], [ %next, %step ], [ %next, %double ], [ %next, %grow ]
  %value = phi i64 [ 1, %entry ], [ %more, %step ], [ %twice, %double ], [ %length, %grow ]
  %opcode = load i8, ptr addrspace(1) %at
  %next = getelementptr i8, ptr addrspace(1) %at, i64 1
  switch i8 %opcode, label %end [
    i8 1, label %step  i8 2, label %double  i8 3, label %grow  i8 4, label %step  i8 5, label %double
    i8 6, label %grow  i8 7, label %step  i8 8, label %double  i8 9, label %grow  i8 10, label %step
  ]
step:
  %more = add i64 %value, 1
  br label %dispatch
double:
  %twice = shl i64 %value, 1
  br label %dispatch
grow:
  %array = call ptr addrspace(1) @sidle_alloc_words(i64 %value)
  %word = load volatile i64, ptr addrspace(1) %array
  %sum = add i64 %value, %word
  %length = add i64 %sum, 10
  br label %dispatch
end:
  ret i64 %value
}

define i32 @main() {
  %code = call ptr addrspace(1) @sidle_alloc_bytes(i64 9)
  store <8 x i8> <i8 1, i8 5, i8 3, i8 10, i8 8, i8 9, i8 2, i8 7>, ptr addrspace(1) %code
  %result = call i64 @run(ptr addrspace(1) %code)
  call void @sidle_print_i64(i64 %result)
  ret i32 0
}

;> 81
