; A loop invokes a function that allocates, and keeps its total in an object that only the handler lets escape.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_gc()
declare void @sidle_keep_alive(ptr addrspace(1))
declare void @sidle_print_i64(i64)
declare i32 @personality(...)

define internal ptr addrspace(1) @square(i64 %number) gc "statepoint-example" {
  %box = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  %square = mul i64 %number, %number
  store i64 %square, ptr addrspace(1) %box
  call void @sidle_gc()
  ret ptr addrspace(1) %box
}

define i32 @main() gc "statepoint-example" personality ptr @personality {
entry:
  %total = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  br label %test
test:
  %i = phi i64 [ 0, %entry ], [ %next, %add ]
  %more = icmp slt i64 %i, 5
  br i1 %more, label %body, label %done
body:
  %box = invoke ptr addrspace(1) @square(i64 %i) to label %add unwind label %pad
add:
  %square = load i64, ptr addrspace(1) %box
  %old = load i64, ptr addrspace(1) %total
  %new = add i64 %old, %square
  store i64 %new, ptr addrspace(1) %total
  %next = add i64 %i, 1
  br label %test
done:
  %result = load i64, ptr addrspace(1) %total
  call void @sidle_print_i64(i64 %result)
  ret i32 0
pad:
  %caught = landingpad token cleanup
  call void @sidle_keep_alive(ptr addrspace(1) %total)
  ret i32 1
}

;> 30
