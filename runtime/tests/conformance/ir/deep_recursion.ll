; Recursion goes over 10,000 deep: 1,500 frames hold references across collections, then 10,000 leaf frames follow.
; The stack walk must update every frame; the leaf part has no safepoints, which keeps entry polls affordable.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_gc()
declare void @sidle_print_i64(i64)

define ptr addrspace(1) @box(i64 %v) gc "statepoint-example" {
entry:
  %o = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store i64 %v, ptr addrspace(1) %o
  ret ptr addrspace(1) %o
}

define i64 @plunge(i64 %n, ptr addrspace(1) %o) "gc-leaf-function" gc "statepoint-example" {
entry:
  %bottom = icmp eq i64 %n, 0
  br i1 %bottom, label %base, label %step
base:
  ret i64 0
step:
  %m = sub i64 %n, 1
  %below = call i64 @plunge(i64 %m, ptr addrspace(1) %o)
  %v = load i64, ptr addrspace(1) %o
  %mixed = xor i64 %below, %n
  %r = add i64 %mixed, %v
  ret i64 %r
}

define i64 @descend(i64 %n, ptr addrspace(1) %mine, ptr addrspace(1) %theirs) gc "statepoint-example" {
entry:
  %bottom = icmp eq i64 %n, 0
  br i1 %bottom, label %base, label %step
base:
  call void @sidle_gc()
  store i64 11, ptr addrspace(1) %theirs
  %deep = call i64 @plunge(i64 10000, ptr addrspace(1) %theirs)
  call void @sidle_gc()
  %last = load i64, ptr addrspace(1) %mine
  %both = add i64 %deep, %last
  ret i64 %both
step:
  %m = sub i64 %n, 1
  %below = call i64 @descend(i64 %m, ptr addrspace(1) %theirs, ptr addrspace(1) %mine)
  %v = load i64, ptr addrspace(1) %mine
  %mixed = mul i64 %below, 31
  %sum = add i64 %mixed, %v
  %r = urem i64 %sum, 1000000007
  ret i64 %r
}

define i32 @main() gc "statepoint-example" {
entry:
  %a = call ptr addrspace(1) @box(i64 3)
  %b = call ptr addrspace(1) @box(i64 5)
  %r = call i64 @descend(i64 1500, ptr addrspace(1) %a, ptr addrspace(1) %b)
  call void @sidle_print_i64(i64 %r)
  %val1 = load i64, ptr addrspace(1) %a
  call void @sidle_print_i64(i64 %val1)
  %val2 = load i64, ptr addrspace(1) %b
  call void @sidle_print_i64(i64 %val2)
  ret i32 0
}

;> 904803663
;> 3
;> 11
