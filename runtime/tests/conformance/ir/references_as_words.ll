; LLVM and clang write references as `i64`. Those get a barrier, and a number in an untraced word gets none.
declare ptr addrspace(1) @sidle_alloc_refs(i64)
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

define void @copy_word(ptr addrspace(1) %object, i64 %offset, ptr addrspace(1) %from) noinline gc "statepoint-example" {
  %word = load i64, ptr addrspace(1) %from
  %slot = getelementptr i8, ptr addrspace(1) %object, i64 %offset
  store i64 %word, ptr addrspace(1) %slot
  ret void
}

define void @fill(ptr addrspace(1) %object, i64 %offset, i64 %value) noinline gc "statepoint-example" {
  %young = call ptr addrspace(1) @box(i64 %value)
  %cell = call ptr addrspace(1) @sidle_alloc(i64 1, i64 0)
  store ptr addrspace(1) %young, ptr addrspace(1) %cell
  call void @copy_word(ptr addrspace(1) %object, i64 %offset, ptr addrspace(1) %cell)
  ret void
}

define void @claim(ptr addrspace(1) %object, i64 %value) noinline gc "statepoint-example" {
  %young = call ptr addrspace(1) @box(i64 %value)
  %address = ptrtoint ptr addrspace(1) %young to i64
  %outcome = cmpxchg ptr addrspace(1) %object, i64 0, i64 %address seq_cst seq_cst
  ret void
}

define void @show_at(ptr addrspace(1) %object, i64 %offset) noinline gc "statepoint-example" {
  %garbage = call ptr addrspace(1) @box(i64 -1)
  %slot = getelementptr i8, ptr addrspace(1) %object, i64 %offset
  %held = load ptr addrspace(1), ptr addrspace(1) %slot
  call void @show(ptr addrspace(1) %held)
  ret void
}

define i32 @main() gc "statepoint-example" {
  %record = call ptr addrspace(1) @sidle_alloc(i64 2, i64 8)
  %array = call ptr addrspace(1) @sidle_alloc_refs(i64 300)
  call void @sidle_gc()
  call void @fill(ptr addrspace(1) %record, i64 8, i64 1)
  call void @show_at(ptr addrspace(1) %record, i64 8)
  call void @fill(ptr addrspace(1) %array, i64 2392, i64 2)
  call void @show_at(ptr addrspace(1) %array, i64 2392)
  call void @claim(ptr addrspace(1) %record, i64 3)
  call void @show_at(ptr addrspace(1) %record, i64 0)

  call void @fill(ptr addrspace(1) %record, i64 16, i64 4)
  %untraced = getelementptr i8, ptr addrspace(1) %record, i64 16
  %before = load volatile i64, ptr addrspace(1) %untraced
  %garbage = call ptr addrspace(1) @box(i64 -1)
  %after = load volatile i64, ptr addrspace(1) %untraced
  %change = sub i64 %after, %before
  call void @sidle_print_i64(i64 %change)
  ret i32 0
}

;> 1
;> 2
;> 3
;> 0
