; Twenty-four objects are live at once, more than there are registers to hold them.
; Every spill slot must be reported, and slots must not be confused when they are reused.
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
  %p0 = call ptr addrspace(1) @box(i64 1000)
  %p1 = call ptr addrspace(1) @box(i64 1001)
  %p2 = call ptr addrspace(1) @box(i64 1004)
  %p3 = call ptr addrspace(1) @box(i64 1009)
  %p4 = call ptr addrspace(1) @box(i64 1016)
  %p5 = call ptr addrspace(1) @box(i64 1025)
  %p6 = call ptr addrspace(1) @box(i64 1036)
  %p7 = call ptr addrspace(1) @box(i64 1049)
  %p8 = call ptr addrspace(1) @box(i64 1064)
  %p9 = call ptr addrspace(1) @box(i64 1081)
  %p10 = call ptr addrspace(1) @box(i64 1100)
  %p11 = call ptr addrspace(1) @box(i64 1121)
  %p12 = call ptr addrspace(1) @box(i64 1144)
  %p13 = call ptr addrspace(1) @box(i64 1169)
  %p14 = call ptr addrspace(1) @box(i64 1196)
  %p15 = call ptr addrspace(1) @box(i64 1225)
  %p16 = call ptr addrspace(1) @box(i64 1256)
  %p17 = call ptr addrspace(1) @box(i64 1289)
  %p18 = call ptr addrspace(1) @box(i64 1324)
  %p19 = call ptr addrspace(1) @box(i64 1361)
  %p20 = call ptr addrspace(1) @box(i64 1400)
  %p21 = call ptr addrspace(1) @box(i64 1441)
  %p22 = call ptr addrspace(1) @box(i64 1484)
  %p23 = call ptr addrspace(1) @box(i64 1529)
  call void @sidle_gc()
  %val1 = load i64, ptr addrspace(1) %p0
  call void @sidle_print_i64(i64 %val1)
  %val2 = load i64, ptr addrspace(1) %p7
  call void @sidle_print_i64(i64 %val2)
  %val3 = load i64, ptr addrspace(1) %p14
  call void @sidle_print_i64(i64 %val3)
  %val4 = load i64, ptr addrspace(1) %p21
  call void @sidle_print_i64(i64 %val4)
  %val5 = load i64, ptr addrspace(1) %p4
  call void @sidle_print_i64(i64 %val5)
  %val6 = load i64, ptr addrspace(1) %p11
  call void @sidle_print_i64(i64 %val6)
  %val7 = load i64, ptr addrspace(1) %p18
  call void @sidle_print_i64(i64 %val7)
  %val8 = load i64, ptr addrspace(1) %p1
  call void @sidle_print_i64(i64 %val8)
  %val9 = load i64, ptr addrspace(1) %p8
  call void @sidle_print_i64(i64 %val9)
  %val10 = load i64, ptr addrspace(1) %p15
  call void @sidle_print_i64(i64 %val10)
  %val11 = load i64, ptr addrspace(1) %p22
  call void @sidle_print_i64(i64 %val11)
  %val12 = load i64, ptr addrspace(1) %p5
  call void @sidle_print_i64(i64 %val12)
  %val13 = load i64, ptr addrspace(1) %p12
  call void @sidle_print_i64(i64 %val13)
  %val14 = load i64, ptr addrspace(1) %p19
  call void @sidle_print_i64(i64 %val14)
  %val15 = load i64, ptr addrspace(1) %p2
  call void @sidle_print_i64(i64 %val15)
  %val16 = load i64, ptr addrspace(1) %p9
  call void @sidle_print_i64(i64 %val16)
  %val17 = load i64, ptr addrspace(1) %p16
  call void @sidle_print_i64(i64 %val17)
  %val18 = load i64, ptr addrspace(1) %p23
  call void @sidle_print_i64(i64 %val18)
  %val19 = load i64, ptr addrspace(1) %p6
  call void @sidle_print_i64(i64 %val19)
  %val20 = load i64, ptr addrspace(1) %p13
  call void @sidle_print_i64(i64 %val20)
  %val21 = load i64, ptr addrspace(1) %p20
  call void @sidle_print_i64(i64 %val21)
  %val22 = load i64, ptr addrspace(1) %p3
  call void @sidle_print_i64(i64 %val22)
  %val23 = load i64, ptr addrspace(1) %p10
  call void @sidle_print_i64(i64 %val23)
  %val24 = load i64, ptr addrspace(1) %p17
  call void @sidle_print_i64(i64 %val24)
  ret i32 0
}

;> 1000
;> 1049
;> 1196
;> 1441
;> 1016
;> 1121
;> 1324
;> 1001
;> 1064
;> 1225
;> 1484
;> 1025
;> 1144
;> 1361
;> 1004
;> 1081
;> 1256
;> 1529
;> 1036
;> 1169
;> 1400
;> 1009
;> 1100
;> 1289
