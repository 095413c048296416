; passes: simplify,scalar-replace,early-cse,newgvn,simplify,dce,simplify-cfg
declare ptr addrspace(1) @sidle_alloc_layout(ptr, i64)
declare ptr @sidle_layout(ptr addrspace(1))
declare i64 @sidle_length(ptr addrspace(1))
declare void @sidle_gc()

@pair = constant [4 x i32] [i32 16, i32 0, i32 1, i32 8]
@twins = constant [2 x [3 x i32]] zeroinitializer
@unknown = global [3 x i32] zeroinitializer

; Neither the object nor the tests are left.
define i64 @new_object(i64 %number) gc "statepoint-example" {
  %object = call ptr addrspace(1) @sidle_alloc_layout(ptr @pair, i64 0)
  store i64 %number, ptr addrspace(1) %object
  %layout = call ptr @sidle_layout(ptr addrspace(1) %object)
  %is_twin = icmp eq ptr %layout, getelementptr (i8, ptr @twins, i64 12)
  %is_none = icmp eq ptr %layout, null
  %is_other = or i1 %is_twin, %is_none
  %field = load i64, ptr addrspace(1) %object
  %length = call i64 @sidle_length(ptr addrspace(1) %object)
  %sum = add i64 %field, %length
  %result = select i1 %is_other, i64 -1, i64 %sum
  ret i64 %result
}

; The allocation stays, since it traps if the layout turns out to be malformed.
define ptr @layout_that_may_change() gc "statepoint-example" {
  %object = call ptr addrspace(1) @sidle_alloc_layout(ptr @unknown, i64 0)
  %layout = call ptr @sidle_layout(ptr addrspace(1) %object)
  ret ptr %layout
}

define i1 @asked_twice(ptr addrspace(1) %value) gc "statepoint-example" {
entry:
  %before = call ptr @sidle_layout(ptr addrspace(1) %value)
  %is_pair = icmp eq ptr %before, @pair
  br i1 %is_pair, label %again, label %other
again:
  call void @sidle_gc()
  %after = call ptr @sidle_layout(ptr addrspace(1) %value)
  %is_still = icmp eq ptr %after, @pair
  ret i1 %is_still
other:
  ret i1 false
}

; On one path there is no object, and so no layout.
define ptr @object_or_null(i1 %some) gc "statepoint-example" {
entry:
  br i1 %some, label %make, label %join
make:
  %object = call ptr addrspace(1) @sidle_alloc_layout(ptr @pair, i64 0)
  br label %join
join:
  %value = phi ptr addrspace(1) [ %object, %make ], [ null, %entry ]
  %layout = call ptr @sidle_layout(ptr addrspace(1) %value)
  ret ptr %layout
}
