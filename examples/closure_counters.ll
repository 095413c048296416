; Closures as a front end would lower them: an object that holds the captures and a code pointer.
; Two closures share one captured cell, and a global keeps one of them alive.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_gc()
declare void @sidle_print_i64(i64)

%closure = type { ptr addrspace(1), ptr } ; traced slots come first

@latest = global ptr addrspace(1) null

define i64 @add_one(ptr addrspace(1) %cell) gc "statepoint-example" {
  %old = load i64, ptr addrspace(1) %cell
  %new = add i64 %old, 1
  store i64 %new, ptr addrspace(1) %cell
  ret i64 %new
}

define i64 @times_ten(ptr addrspace(1) %cell) gc "statepoint-example" {
  %old = load i64, ptr addrspace(1) %cell
  %new = mul i64 %old, 10
  store i64 %new, ptr addrspace(1) %cell
  ret i64 %new
}

define ptr addrspace(1) @close_over(ptr addrspace(1) %cell, ptr %code) gc "statepoint-example" {
  %closure = call ptr addrspace(1) @sidle_alloc(i64 1, i64 8)
  %partial = insertvalue %closure poison, ptr addrspace(1) %cell, 0
  %contents = insertvalue %closure %partial, ptr %code, 1
  store %closure %contents, ptr addrspace(1) %closure
  store ptr addrspace(1) %closure, ptr @latest
  ret ptr addrspace(1) %closure
}

define void @call_and_print(ptr addrspace(1) %closure) gc "statepoint-example" {
  %contents = load %closure, ptr addrspace(1) %closure
  call void @sidle_gc() ; the reference inside %contents is relocated too
  %cell = extractvalue %closure %contents, 0
  %code = extractvalue %closure %contents, 1
  %result = call i64 %code(ptr addrspace(1) %cell)
  call void @sidle_print_i64(i64 %result)
  ret void
}

define i32 @main() gc "statepoint-example" {
  %cell = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  %count = call ptr addrspace(1) @close_over(ptr addrspace(1) %cell, ptr @add_one)
  call ptr addrspace(1) @close_over(ptr addrspace(1) %cell, ptr @times_ten)
  call void @call_and_print(ptr addrspace(1) %count)
  call void @call_and_print(ptr addrspace(1) %count)
  %scale = load ptr addrspace(1), ptr @latest
  call void @call_and_print(ptr addrspace(1) %scale)
  call void @call_and_print(ptr addrspace(1) %count)
  ret i32 0
}
