; Only LLVM's instruction selection sees that one branch is dead. `llc -O0` crashed on the test for room in it.
@object = internal addrspace(1) global i64 0
declare ptr addrspace(1) @sidle_alloc_words(i64)
declare i64 @sidle_length(ptr addrspace(1))
declare void @sidle_print_i64(i64)

define i32 @main() gc "statepoint-example" {
  %differs = icmp ne ptr addrspace(1) @object, @object
  br i1 %differs, label %dead, label %live
dead:
  %one = call ptr addrspace(1) @sidle_alloc_words(i64 1)
  br label %end
live:
  %two = call ptr addrspace(1) @sidle_alloc_words(i64 2)
  br label %end
end:
  %array = phi ptr addrspace(1) [ %one, %dead ], [ %two, %live ]
  %length = call i64 @sidle_length(ptr addrspace(1) %array)
  call void @sidle_print_i64(i64 %length)
  ret i32 0
}

;> 2
