; Assembly with no instructions gives each output the input that is tied to it.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_gc()
declare void @sidle_print_i64(i64)

define ptr addrspace(1) @box(i64 %value) noinline gc "statepoint-example" {
  %object = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store i64 %value, ptr addrspace(1) %object
  ret ptr addrspace(1) %object
}

define void @show(ptr addrspace(1) %box) noinline gc "statepoint-example" {
  %value = load i64, ptr addrspace(1) %box
  call void @sidle_print_i64(i64 %value)
  ret void
}

define i32 @main() gc "statepoint-example" {
  %cell = alloca i64
  store i64 5, ptr %cell
  call void asm sideeffect "", "r,~{memory}"(ptr %cell)
  %five = load i64, ptr %cell
  %same = call i64 asm "", "=r,0,~{dirflag},~{fpsr},~{flags}"(i64 %five)
  call void @sidle_print_i64(i64 %same)
  %both = call { i64, i64 } asm sideeffect " ", "=r,=*m,=r,2,0"(ptr elementtype(i64) %cell, i64 6, i64 7)
  %first = extractvalue { i64, i64 } %both, 0
  call void @sidle_print_i64(i64 %first)
  %object = call ptr addrspace(1) @box(i64 8)
  %hidden = call ptr addrspace(1) asm "", "=r,0"(ptr addrspace(1) %object)
  call void @sidle_gc()
  call void @show(ptr addrspace(1) %hidden)
  ret i32 0
}

;> 5
;> 7
;> 8
