; Each invoke gets its own successors, and the landing pads become the tokens that their relocates need.
declare void @use(ptr addrspace(1)) "gc-leaf-function"
declare ptr addrspace(1) @make()
declare i32 @personality(...)

define ptr addrspace(1) @f(i1 %c, ptr addrspace(1) %kept) gc "statepoint-example" personality ptr @personality {
entry:
  br i1 %c, label %first, label %second
first:
  %x = invoke ptr addrspace(1) @make() to label %join unwind label %pad
second:
  %y = invoke ptr addrspace(1) @make() to label %join unwind label %pad
join:
  %made = phi ptr addrspace(1) [ %x, %first ], [ %y, %second ]
  ret ptr addrspace(1) %made
pad:
  %caught = landingpad { ptr, i32 } cleanup
  call void @use(ptr addrspace(1) %kept)
  resume { ptr, i32 } %caught
}
