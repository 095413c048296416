; `indirectbr` through a table of addresses and through one of differences, with a derived pointer live across the jumps.
declare ptr addrspace(1) @sidle_alloc_words(i64)
declare void @sidle_gc()
declare void @sidle_print_i64(i64)

@labels = constant [2 x ptr] [ptr blockaddress(@run, %double), ptr blockaddress(@run, %relative)]
@distances = constant [2 x i32] [
  i32 trunc (i64 sub (i64 ptrtoint (ptr blockaddress(@run, %next) to i64), i64 ptrtoint (ptr blockaddress(@run, %end) to i64)) to i32),
  i32 0
]

define i64 @run(ptr addrspace(1) %object) {
entry:
  %field = getelementptr i64, ptr addrspace(1) %object, i64 1
  store i64 1, ptr addrspace(1) %field
  br label %next
next:
  %step = phi i64 [ 0, %entry ], [ %after, %double ], [ %after, %relative ]
  %after = add i64 %step, 1
  %parity = and i64 %step, 1
  %slot = getelementptr ptr, ptr @labels, i64 %parity
  %target = load ptr, ptr %slot
  %value = load i64, ptr addrspace(1) %field
  indirectbr ptr %target, [label %double, label %relative, label %double]
double:
  call void @sidle_gc()
  %twice = shl i64 %value, 1
  store i64 %twice, ptr addrspace(1) %field
  br label %next
relative:
  %more = add i64 %value, 3
  store i64 %more, ptr addrspace(1) %field
  %is_last = icmp ugt i64 %step, 6
  %index = zext i1 %is_last to i64
  %entry.of = getelementptr i32, ptr @distances, i64 %index
  %distance = load i32, ptr %entry.of
  %address = getelementptr i8, ptr blockaddress(@run, %end), i32 %distance
  indirectbr ptr %address, [label %end, label %next]
end:
  %is_null = icmp eq ptr blockaddress(@run, %end), null
  %result = select i1 %is_null, i64 0, i64 %more
  ret i64 %result
}

define i32 @main() {
  %object = call ptr addrspace(1) @sidle_alloc_words(i64 2)
  %result = call i64 @run(ptr addrspace(1) %object)
  call void @sidle_print_i64(i64 %result)
  ret i32 0
}

;> 61
