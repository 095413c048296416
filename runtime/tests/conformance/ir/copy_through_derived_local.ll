; A function with no safepoint keeps a derived pointer in an alloca, and copies through it. The barrier still finds the object.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare ptr addrspace(1) @sidle_alloc_refs(i64)
declare void @sidle_gc()
declare void @sidle_print_i64(i64)

define void @copy(ptr addrspace(1) %to, ptr addrspace(1) %from) noinline gc "statepoint-example" {
  %local = alloca ptr addrspace(1)
  %third = getelementptr i8, ptr addrspace(1) %to, i64 16
  store ptr addrspace(1) %third, ptr %local
  %slot = load ptr addrspace(1), ptr %local
  call void @llvm.memmove.p1.p1.i64(ptr addrspace(1) %slot, ptr addrspace(1) %from, i64 8, i1 false)
  ret void
}

define i32 @main() gc "statepoint-example" {
  %old = call ptr addrspace(1) @sidle_alloc_refs(i64 3)
  call void @sidle_gc()
  %box = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store i64 7, ptr addrspace(1) %box
  %holder = call ptr addrspace(1) @sidle_alloc_refs(i64 1)
  store ptr addrspace(1) %box, ptr addrspace(1) %holder
  call void @copy(ptr addrspace(1) %old, ptr addrspace(1) %holder)
  call void @sidle_print_i64(i64 0)
  %slot = getelementptr i8, ptr addrspace(1) %old, i64 16
  %copied = load ptr addrspace(1), ptr addrspace(1) %slot
  %value = load i64, ptr addrspace(1) %copied
  call void @sidle_print_i64(i64 %value)
  ret i32 0
}

;> 0
;> 7
