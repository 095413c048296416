; Ten references and ten doubles are interleaved, so both kinds overflow onto the stack with a wide array.
; The callee collects before reading them, and the caller keeps its own copies across the same call.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_gc()
declare void @sidle_print_i64(i64)

define ptr addrspace(1) @box(i64 %v) gc "statepoint-example" {
entry:
  %o = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store i64 %v, ptr addrspace(1) %o
  ret ptr addrspace(1) %o
}

define void @wide(ptr addrspace(1) %p0, double %d0, ptr addrspace(1) %p1, double %d1, ptr addrspace(1) %p2, double %d2, ptr addrspace(1) %p3, double %d3, ptr addrspace(1) %p4, double %d4, ptr addrspace(1) %p5, double %d5, ptr addrspace(1) %p6, double %d6, ptr addrspace(1) %p7, double %d7, ptr addrspace(1) %p8, double %d8, ptr addrspace(1) %p9, double %d9, [6 x i64] %tail) gc "statepoint-example" {
entry:
  call void @sidle_gc()
  %val1 = load i64, ptr addrspace(1) %p0
  call void @sidle_print_i64(i64 %val1)
  %val2 = load i64, ptr addrspace(1) %p1
  call void @sidle_print_i64(i64 %val2)
  %val3 = load i64, ptr addrspace(1) %p2
  call void @sidle_print_i64(i64 %val3)
  %val4 = load i64, ptr addrspace(1) %p3
  call void @sidle_print_i64(i64 %val4)
  %val5 = load i64, ptr addrspace(1) %p4
  call void @sidle_print_i64(i64 %val5)
  %val6 = load i64, ptr addrspace(1) %p5
  call void @sidle_print_i64(i64 %val6)
  %val7 = load i64, ptr addrspace(1) %p6
  call void @sidle_print_i64(i64 %val7)
  %val8 = load i64, ptr addrspace(1) %p7
  call void @sidle_print_i64(i64 %val8)
  %val9 = load i64, ptr addrspace(1) %p8
  call void @sidle_print_i64(i64 %val9)
  %val10 = load i64, ptr addrspace(1) %p9
  call void @sidle_print_i64(i64 %val10)
  %s0 = fmul double %d0, 100.0
  %s1 = fadd double %s0, %d1
  %s2 = fadd double %s1, %d2
  %s3 = fsub double %s2, %d3
  %s4 = fadd double %s3, %d4
  %s5 = fadd double %s4, %d5
  %s6 = fsub double %s5, %d6
  %s7 = fadd double %s6, %d7
  %s8 = fadd double %s7, %d8
  %s9 = fsub double %s8, %d9
  %total = fptosi double %s9 to i64
  call void @sidle_print_i64(i64 %total)
  %word = extractvalue [6 x i64] %tail, 5
  store i64 %word, ptr addrspace(1) %p9
  ret void
}

define i32 @main() gc "statepoint-example" {
entry:
  %p0 = call ptr addrspace(1) @box(i64 11)
  %p1 = call ptr addrspace(1) @box(i64 22)
  %p2 = call ptr addrspace(1) @box(i64 33)
  %p3 = call ptr addrspace(1) @box(i64 44)
  %p4 = call ptr addrspace(1) @box(i64 55)
  %p5 = call ptr addrspace(1) @box(i64 66)
  %p6 = call ptr addrspace(1) @box(i64 77)
  %p7 = call ptr addrspace(1) @box(i64 88)
  %p8 = call ptr addrspace(1) @box(i64 99)
  call void @wide(ptr addrspace(1) %p0, double 1.5, ptr addrspace(1) %p1, double 2.5, ptr addrspace(1) %p2, double 4.5, ptr addrspace(1) %p3, double 8.5, ptr addrspace(1) %p4, double 16.5, ptr addrspace(1) %p5, double 32.5, ptr addrspace(1) %p6, double 64.5, ptr addrspace(1) %p7, double 128.5, ptr addrspace(1) %p8, double 256.5, ptr addrspace(1) %p2, double 512.5, [6 x i64] [i64 1, i64 2, i64 3, i64 4, i64 5, i64 606])
  %val1 = load i64, ptr addrspace(1) %p2
  call void @sidle_print_i64(i64 %val1)
  %val2 = load i64, ptr addrspace(1) %p0
  call void @sidle_print_i64(i64 %val2)
  %val3 = load i64, ptr addrspace(1) %p8
  call void @sidle_print_i64(i64 %val3)
  ret i32 0
}

;> 11
;> 22
;> 33
;> 44
;> 55
;> 66
;> 77
;> 88
;> 99
;> 33
;> 5
;> 606
;> 11
;> 99
