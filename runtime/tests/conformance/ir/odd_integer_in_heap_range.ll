; An odd integer in a traced slot is an immediate and keeps its bits, even when they lie among the heap's addresses.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_gc()
declare void @sidle_print_i64(i64)

@bits = global i64 0

define ptr addrspace(1) @box(i64 %value) noinline gc "statepoint-example" {
  %object = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store i64 %value, ptr addrspace(1) %object
  ret ptr addrspace(1) %object
}

define void @choose_bits() noinline gc "statepoint-example" {
  %object = call ptr addrspace(1) @box(i64 0)
  %address = ptrtoint ptr addrspace(1) %object to i64
  %odd = or i64 %address, 1
  store volatile i64 %odd, ptr @bits
  ret void
}

define i32 @main() gc "statepoint-example" {
  %cell = call ptr addrspace(1) @sidle_alloc(i64 1, i64 0)
  call void @choose_bits()
  %before = load volatile i64, ptr @bits
  %immediate = inttoptr i64 %before to ptr addrspace(1)
  store volatile ptr addrspace(1) %immediate, ptr addrspace(1) %cell
  call void @sidle_gc()
  call void @sidle_gc()
  %held = load volatile ptr addrspace(1), ptr addrspace(1) %cell
  %after = ptrtoint ptr addrspace(1) %held to i64
  %change = sub i64 %after, %before
  call void @sidle_print_i64(i64 %change)
  ret i32 0
}

;> 0
