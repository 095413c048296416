; An object's address may not wait in a plain pointer while the program calls something that collects.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_gc()

define i32 @main() {
  %object = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  %bits = ptrtoint ptr addrspace(1) %object to i64
  %plain = inttoptr i64 %bits to ptr
  store i32 3, ptr %plain
  call void @sidle_gc()
  %late = load i32, ptr %plain  ;~ address from before a safepoint
  ret i32 %late
}
