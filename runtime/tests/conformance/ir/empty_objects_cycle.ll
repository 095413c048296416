; Empty objects, an odd-sized object and a self-referencing one are allocated side by side.
; An empty object's address is also its end, yet it must keep its identity and not be taken for its neighbour.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_gc()
declare void @sidle_print_i64(i64)

define ptr addrspace(1) @box(i64 %v) gc "statepoint-example" {
entry:
  %o = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store i64 %v, ptr addrspace(1) %o
  ret ptr addrspace(1) %o
}

define i32 @main() gc "statepoint-example" {
entry:
  %ring = call ptr addrspace(1) @sidle_alloc(i64 3, i64 0)
  %e1 = call ptr addrspace(1) @sidle_alloc(i64 0, i64 0)
  %e2 = call ptr addrspace(1) @sidle_alloc(i64 0, i64 0)
  %odd = call ptr addrspace(1) @sidle_alloc(i64 0, i64 3)
  %after = call ptr addrspace(1) @box(i64 123)
  %ring8 = getelementptr i8, ptr addrspace(1) %ring, i64 8
  %ring16 = getelementptr i8, ptr addrspace(1) %ring, i64 16
  store ptr addrspace(1) %ring, ptr addrspace(1) %ring
  store ptr addrspace(1) %e1, ptr addrspace(1) %ring8
  store ptr addrspace(1) %e2, ptr addrspace(1) %ring16
  %odd.end = getelementptr i8, ptr addrspace(1) %odd, i64 3
  %odd.last = getelementptr i8, ptr addrspace(1) %odd.end, i64 -1
  store i8 77, ptr addrspace(1) %odd.last
  call void @sidle_gc()
  call void @sidle_gc()
  %self = load ptr addrspace(1), ptr addrspace(1) %ring
  %r1 = load ptr addrspace(1), ptr addrspace(1) %ring8
  %r2 = load ptr addrspace(1), ptr addrspace(1) %ring16
  %k1 = icmp eq ptr addrspace(1) %self, %ring
  %k2 = icmp eq ptr addrspace(1) %r1, %e1
  %k3 = icmp eq ptr addrspace(1) %r2, %e2
  %k4 = icmp eq ptr addrspace(1) %r1, %r2
  %k5 = icmp eq ptr addrspace(1) %e2, %odd
  %k1.int = zext i1 %k1 to i64
  call void @sidle_print_i64(i64 %k1.int)
  %k2.int = zext i1 %k2 to i64
  call void @sidle_print_i64(i64 %k2.int)
  %k3.int = zext i1 %k3 to i64
  call void @sidle_print_i64(i64 %k3.int)
  %k4.int = zext i1 %k4 to i64
  call void @sidle_print_i64(i64 %k4.int)
  %k5.int = zext i1 %k5 to i64
  call void @sidle_print_i64(i64 %k5.int)
  %back = getelementptr i8, ptr addrspace(1) %odd.end, i64 -1
  %byte = load i8, ptr addrspace(1) %back
  %wide = zext i8 %byte to i64
  call void @sidle_print_i64(i64 %wide)
  %val1 = load i64, ptr addrspace(1) %after
  call void @sidle_print_i64(i64 %val1)
  ret i32 0
}

;> 1
;> 1
;> 1
;> 0
;> 0
;> 77
;> 123
