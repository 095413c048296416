; A cursor and its limit point into the middle and past the end of an array, which moves in every iteration.
; `sidle emit --stage statepoints` shows each paired with its base; `--stats` counts the derived pointers that moved.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_gc()
declare void @sidle_print_i64(i64)
declare i64 @llvm.experimental.gc.get.pointer.offset.p1(ptr addrspace(1))

define i32 @main() gc "statepoint-example" {
entry:
  %array = call ptr addrspace(1) @sidle_alloc(i64 0, i64 64)
  %limit = getelementptr i64, ptr addrspace(1) %array, i64 8
  store i64 1, ptr addrspace(1) %array
  %second = getelementptr i64, ptr addrspace(1) %array, i64 1
  br label %double
double:
  %cursor = phi ptr addrspace(1) [ %second, %entry ], [ %ahead, %double ]
  call void @sidle_gc()
  %behind = getelementptr i64, ptr addrspace(1) %cursor, i64 -1
  %half = load i64, ptr addrspace(1) %behind
  %whole = shl i64 %half, 1
  store i64 %whole, ptr addrspace(1) %cursor
  call void @sidle_print_i64(i64 %whole)
  %ahead = getelementptr i64, ptr addrspace(1) %cursor, i64 1
  %done = icmp eq ptr addrspace(1) %ahead, %limit
  br i1 %done, label %exit, label %double
exit:
  ; Only bases cross calls, so this is how a front end would pass the cursor on.
  %offset = call i64 @llvm.experimental.gc.get.pointer.offset.p1(ptr addrspace(1) %cursor)
  call void @sidle_print_i64(i64 %offset)
  ret i32 0
}
