; Calls that cannot run get no statepoint.
declare void @sidle_gc()
declare void @use(ptr addrspace(1)) "gc-leaf-function"

declare void @fail() noreturn

define void @f(ptr addrspace(1) %a) gc "statepoint-example" {
entry:
  br i1 true, label %taken, label %never
taken:
  call void @fail()
  call void @use(ptr addrspace(1) %a)
  ret void
never:
  call void @sidle_gc()
  ret void
}
