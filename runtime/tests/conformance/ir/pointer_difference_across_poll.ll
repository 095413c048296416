; The distance between two pointers into one array is right, though the compiler puts a poll between their `ptrtoint`s.
declare ptr addrspace(1) @sidle_alloc_bytes(i64)
declare void @sidle_print_i64(i64)

define i64 @leading_zeroes(ptr addrspace(1) %array) noinline gc "statepoint-example" {
entry:
  %start = ptrtoint ptr addrspace(1) %array to i64
  br label %loop
loop:
  %cursor = phi ptr addrspace(1) [ %array, %entry ], [ %next, %loop ]
  %next = getelementptr i8, ptr addrspace(1) %cursor, i64 1
  %byte = load i8, ptr addrspace(1) %cursor
  %is_zero = icmp eq i8 %byte, 0
  br i1 %is_zero, label %loop, label %exit
exit:
  %stop = ptrtoint ptr addrspace(1) %cursor to i64
  %distance = sub i64 %stop, %start
  ret i64 %distance
}

define i32 @main() gc "statepoint-example" {
  %array = call ptr addrspace(1) @sidle_alloc_bytes(i64 64)
  %mark = getelementptr i8, ptr addrspace(1) %array, i64 40
  store i8 1, ptr addrspace(1) %mark
  %zeroes = call i64 @leading_zeroes(ptr addrspace(1) %array)
  call void @sidle_print_i64(i64 %zeroes)
  ret i32 0
}

;> 40
