; passes: inline
; Inlining @twice shows which closure it calls. That is inlined too, and then needs no object.

declare ptr addrspace(1) @sidle_alloc(i64, i64)

define internal i64 @twice(ptr addrspace(1) %closure, i64 %x) gc "statepoint-example" {
  %code = load ptr, ptr addrspace(1) %closure, !sidle.immutable !{}
  %once = call i64 %code(ptr addrspace(1) %closure, i64 %x)
  %twice = call i64 %code(ptr addrspace(1) %closure, i64 %once)
  ret i64 %twice
}

define internal i64 @times(ptr addrspace(1) %closure, i64 %x) gc "statepoint-example" {
  %slot = getelementptr i8, ptr addrspace(1) %closure, i64 8
  %factor = load i64, ptr addrspace(1) %slot, !sidle.immutable !{}
  %product = mul i64 %x, %factor
  ret i64 %product
}

@triple = internal addrspace(1) constant { ptr, i64 } { ptr @times, i64 3 }

define i64 @times_nine(i64 %x) gc "statepoint-example" {
  %result = call i64 @twice(ptr addrspace(1) @triple, i64 %x)
  ret i64 %result
}

define i64 @times_square(i64 %x, i64 %factor) gc "statepoint-example" {
  %closure = call ptr addrspace(1) @sidle_alloc(i64 1, i64 8)
  store ptr @times, ptr addrspace(1) %closure, !sidle.immutable !{}
  %slot = getelementptr i8, ptr addrspace(1) %closure, i64 8
  store i64 %factor, ptr addrspace(1) %slot, !sidle.immutable !{}
  %result = call i64 @twice(ptr addrspace(1) %closure, i64 %x)
  ret i64 %result
}
