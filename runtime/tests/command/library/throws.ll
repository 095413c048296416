; A second object, whose handler needs a reference and a number that were live across the throw.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_throw(ptr addrspace(1))
declare ptr addrspace(1) @sidle_caught() "gc-leaf-function"
declare i32 @sidle_personality(...)

define ptr addrspace(1) @box(i64 %value) noinline uwtable gc "statepoint-example" {
  %object = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store i64 %value, ptr addrspace(1) %object
  ret ptr addrspace(1) %object
}

define void @throws(i64, i64, i64, i64, i64, i64, i64, i64 %value) noinline uwtable gc "statepoint-example" {
  %object = call ptr addrspace(1) @box(i64 %value)
  call void asm sideeffect "xor %ebx, %ebx; xor %ebp, %ebp; xor %r14d, %r14d", "~{rbx},~{rbp},~{r14}"() "gc-leaf-function"
  call void @sidle_throw(ptr addrspace(1) %object)
  unreachable
}

define i64 @catches() uwtable optsize gc "statepoint-example" personality ptr @sidle_personality {
  %kept = call ptr addrspace(1) @box(i64 14)
  %number = load volatile i64, ptr addrspace(1) %kept
  invoke void @throws(i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 14) to label %returned unwind label %pad
returned:
  ret i64 0
pad:
  landingpad token cleanup
  %thrown = call ptr addrspace(1) @sidle_caught()
  %a = load i64, ptr addrspace(1) %thrown
  %b = load i64, ptr addrspace(1) %kept
  %sum = add i64 %a, %b
  %all = add i64 %sum, %number
  ret i64 %all
}
