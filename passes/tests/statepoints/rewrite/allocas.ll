; An alloca of bases stays, as a root. One that holds a derived pointer becomes a value.
declare void @sidle_gc()
declare void @use(ptr addrspace(1)) "gc-leaf-function"

define void @root(ptr addrspace(1) %a) gc "statepoint-example" {
entry:
  %slot = alloca ptr addrspace(1)
  store ptr addrspace(1) %a, ptr %slot
  call void @sidle_gc()
  %back = load ptr addrspace(1), ptr %slot
  call void @use(ptr addrspace(1) %back)
  ret void
}

define void @local(ptr addrspace(1) %a, i64 %n) gc "statepoint-example" {
entry:
  %slot = alloca ptr addrspace(1)
  %inside = getelementptr i8, ptr addrspace(1) %a, i64 %n
  store ptr addrspace(1) %inside, ptr %slot
  call void @sidle_gc()
  %back = load ptr addrspace(1), ptr %slot
  call void @use(ptr addrspace(1) %back)
  ret void
}
