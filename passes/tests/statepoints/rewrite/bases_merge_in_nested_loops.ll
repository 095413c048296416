; Phis and selects that merge only bases are their own bases, through both loops.
declare void @sidle_gc()
declare i1 @coin() "gc-leaf-function"

define void @f(ptr addrspace(1) %a, ptr addrspace(1) %b) gc "statepoint-example" {
entry:
  br label %outer
outer:
  %x = phi ptr addrspace(1) [ %a, %entry ], [ %picked, %latch ]
  br label %inner
inner:
  %y = phi ptr addrspace(1) [ %x, %outer ], [ %loaded, %inner ]
  call void @sidle_gc()
  %loaded = load ptr addrspace(1), ptr addrspace(1) %y
  %again = call i1 @coin()
  br i1 %again, label %inner, label %latch
latch:
  %which = call i1 @coin()
  %picked = select i1 %which, ptr addrspace(1) %y, ptr addrspace(1) %loaded
  br label %outer
}
