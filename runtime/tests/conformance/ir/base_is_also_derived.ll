; One value is a base, a zero-offset derived pointer, a repeated argument and a live value at once.
; A location listed several times must be moved once, and every copy must stay equal.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_gc()
declare void @sidle_print_i64(i64)

define ptr addrspace(1) @twice(ptr addrspace(1) %x, ptr addrspace(1) %y, i64 %off) gc "statepoint-example" {
entry:
  %alias = getelementptr i8, ptr addrspace(1) %x, i64 %off
  %zero = getelementptr i8, ptr addrspace(1) %x, i64 0
  %cast = bitcast ptr addrspace(1) %x to ptr addrspace(1)
  %either = icmp eq i64 %off, 0
  %mix = select i1 %either, ptr addrspace(1) %x, ptr addrspace(1) %alias
  call void @sidle_gc()
  store i64 61, ptr addrspace(1) %zero
  call void @sidle_gc()
  %val1 = load i64, ptr addrspace(1) %y
  call void @sidle_print_i64(i64 %val1)
  store i64 62, ptr addrspace(1) %mix
  %val2 = load i64, ptr addrspace(1) %alias
  call void @sidle_print_i64(i64 %val2)
  %val3 = load i64, ptr addrspace(1) %cast
  call void @sidle_print_i64(i64 %val3)
  %eq = icmp eq ptr addrspace(1) %mix, %y
  %eq.int = zext i1 %eq to i64
  call void @sidle_print_i64(i64 %eq.int)
  ret ptr addrspace(1) %x
}

define i32 @main() gc "statepoint-example" {
entry:
  %o = call ptr addrspace(1) @sidle_alloc(i64 0, i64 24)
  %mark = getelementptr i8, ptr addrspace(1) %o, i64 16
  store i64 60, ptr addrspace(1) %mark
  %r = call ptr addrspace(1) @twice(ptr addrspace(1) %o, ptr addrspace(1) %o, i64 0)
  %s = call ptr addrspace(1) @twice(ptr addrspace(1) %r, ptr addrspace(1) %o, i64 8)
  call void @sidle_gc()
  %eq = icmp eq ptr addrspace(1) %s, %o
  %eq.int = zext i1 %eq to i64
  call void @sidle_print_i64(i64 %eq.int)
  %val1 = load i64, ptr addrspace(1) %r
  call void @sidle_print_i64(i64 %val1)
  %val2 = load i64, ptr addrspace(1) %mark
  call void @sidle_print_i64(i64 %val2)
  ret i32 0
}

;> 61
;> 62
;> 62
;> 1
;> 61
;> 62
;> 61
;> 0
;> 1
;> 61
;> 60
