; Puts two boxed numbers in a pair, and prints them and their sum. The allocation in @pair is wrong on purpose.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_print_i64(i64)

define ptr addrspace(1) @box(i64 %number) gc "statepoint-example" {
  %box = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store i64 %number, ptr addrspace(1) %box
  ret ptr addrspace(1) %box
}

define ptr addrspace(1) @pair(ptr addrspace(1) %first, ptr addrspace(1) %second) gc "statepoint-example" {
  %pair = call ptr addrspace(1) @sidle_alloc(i64 1, i64 8)
  call void @set_item(ptr addrspace(1) %pair, i64 0, ptr addrspace(1) %first)
  call void @set_item(ptr addrspace(1) %pair, i64 1, ptr addrspace(1) %second)
  ret ptr addrspace(1) %pair
}

define void @set_item(ptr addrspace(1) %pair, i64 %index, ptr addrspace(1) %box) gc "statepoint-example" {
  %slot = getelementptr ptr addrspace(1), ptr addrspace(1) %pair, i64 %index
  store ptr addrspace(1) %box, ptr addrspace(1) %slot
  ret void
}

define i64 @print_item(ptr addrspace(1) %pair, i64 %index) gc "statepoint-example" {
  %slot = getelementptr ptr addrspace(1), ptr addrspace(1) %pair, i64 %index
  %box = load ptr addrspace(1), ptr addrspace(1) %slot
  %number = load i64, ptr addrspace(1) %box
  call void @sidle_print_i64(i64 %number)
  ret i64 %number
}

define i32 @main() gc "statepoint-example" {
  %first = call ptr addrspace(1) @box(i64 20)
  %second = call ptr addrspace(1) @box(i64 22)
  %pair = call ptr addrspace(1) @pair(ptr addrspace(1) %first, ptr addrspace(1) %second)
  %left = call i64 @print_item(ptr addrspace(1) %pair, i64 0)
  %right = call i64 @print_item(ptr addrspace(1) %pair, i64 1)
  %sum = add i64 %left, %right
  call void @sidle_print_i64(i64 %sum)
  ret i32 0
}
