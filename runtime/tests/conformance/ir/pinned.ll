; A pinned array is the same memory by reference and by address. It keeps its address, which does not keep it alive.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_keep_alive(ptr addrspace(1))
declare void @sidle_gc()
declare void @sidle_print_i64(i64)
declare ptr addrspace(1) @sidle_alloc_pinned(i64)
declare ptr @sidle_pinned_address(ptr addrspace(1))
declare void @sidle_weak_set(ptr addrspace(1), ptr addrspace(1))
declare ptr addrspace(1) @sidle_weak_get(ptr addrspace(1))
declare i64 @sidle_length(ptr addrspace(1))

@watcher = addrspace(1) global i64 0
@static = addrspace(1) global i64 77
@address = global ptr null

define ptr addrspace(1) @box(i64 %value) noinline gc "statepoint-example" {
  %object = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store i64 %value, ptr addrspace(1) %object
  ret ptr addrspace(1) %object
}

define void @show_if(i1 %holds) {
  %number = zext i1 %holds to i64
  call void @sidle_print_i64(i64 %number)
  ret void
}

define i32 @main() gc "statepoint-example" {
  %array = call ptr addrspace(1) @sidle_alloc_pinned(i64 20)
  %address = call ptr @sidle_pinned_address(ptr addrspace(1) %array)
  store ptr %address, ptr @address
  %number = ptrtoint ptr %address to i64
  %misalignment = and i64 %number, 15
  call void @sidle_print_i64(i64 %misalignment)
  store i64 1, ptr addrspace(1) %array
  %one = load i64, ptr %address
  %two = add i64 %one, 1
  store i64 %two, ptr %address
  %seen = load i64, ptr addrspace(1) %array
  call void @sidle_print_i64(i64 %seen)

  ; Only another object refers to it.
  %owner = call ptr addrspace(1) @sidle_alloc(i64 1, i64 0)
  store volatile ptr addrspace(1) %array, ptr addrspace(1) %owner
  call void @sidle_weak_set(ptr addrspace(1) @watcher, ptr addrspace(1) %array)
  call void @sidle_gc()
  %from_number = inttoptr i64 %number to ptr
  call void @sidle_gc()
  %still = load i64, ptr %from_number
  call void @sidle_print_i64(i64 %still)
  %again = load volatile ptr addrspace(1), ptr addrspace(1) %owner
  %length = call i64 @sidle_length(ptr addrspace(1) %again)
  call void @sidle_print_i64(i64 %length)
  %now = call ptr @sidle_pinned_address(ptr addrspace(1) %again)
  %stays = icmp eq ptr %now, %address
  call void @show_if(i1 %stays)

  call void @sidle_gc()
  %target = call ptr addrspace(1) @sidle_weak_get(ptr addrspace(1) @watcher)
  %is_gone = icmp eq ptr addrspace(1) %target, null
  call void @show_if(i1 %is_gone)

  %fixed = call ptr @sidle_pinned_address(ptr addrspace(1) @static)
  %value = load i64, ptr %fixed
  call void @sidle_print_i64(i64 %value)
  ret i32 0
}

;> 0
;> 2
;> 2
;> 20
;> 1
;> 1
;> 77
