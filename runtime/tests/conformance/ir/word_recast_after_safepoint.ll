; A reference crosses a safepoint as a plain pointer, and only then becomes an integer, is merged with a number, and is cast back.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_gc()
declare void @sidle_print_i64(i64)

define void @show(ptr addrspace(1) %holder, i1 %is_wanted) noinline gc "statepoint-example" {
  %pointer = load ptr, ptr addrspace(1) %holder
  call void @sidle_gc()
  %word = ptrtoint ptr %pointer to i64
  %chosen = select i1 %is_wanted, i64 %word, i64 0
  %box = inttoptr i64 %chosen to ptr addrspace(1)
  %value = load i64, ptr addrspace(1) %box
  call void @sidle_print_i64(i64 %value)
  ret void
}

define i32 @main() gc "statepoint-example" {
  %box = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store i64 7, ptr addrspace(1) %box
  %holder = call ptr addrspace(1) @sidle_alloc(i64 1, i64 0)
  store ptr addrspace(1) %box, ptr addrspace(1) %holder
  call void @show(ptr addrspace(1) %holder, i1 true)
  ret i32 0
}

;> 7
