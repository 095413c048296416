; passes: scalar-replace,simplify,dce,simplify-cfg
; A copy between two new objects, and a short loop over one, leave nothing to allocate.
declare ptr addrspace(1) @sidle_alloc_layout(ptr, i64)
declare i64 @sidle_length(ptr addrspace(1))
declare void @llvm.memcpy.p1.p1.i64(ptr addrspace(1), ptr addrspace(1), i64, i1)

@record = constant [4 x i32] [i32 24, i32 0, i32 1, i32 0]
@array = constant [3 x i32] [i32 0, i32 8, i32 0]

define { ptr addrspace(1), i32 } @copied(ptr addrspace(1) %name, i32 %age) gc "statepoint-example" {
  %from = call ptr addrspace(1) @sidle_alloc_layout(ptr @record, i64 0)
  store ptr addrspace(1) %name, ptr addrspace(1) %from
  %from.age = getelementptr i8, ptr addrspace(1) %from, i64 12
  store i32 %age, ptr addrspace(1) %from.age
  %to = call ptr addrspace(1) @sidle_alloc_layout(ptr @record, i64 0)
  call void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) %to, ptr addrspace(1) %from, i64 24, i1 false)
  %to.name = load ptr addrspace(1), ptr addrspace(1) %to
  %to.age = getelementptr i8, ptr addrspace(1) %to, i64 12
  %number = load i32, ptr addrspace(1) %to.age
  %half = insertvalue { ptr addrspace(1), i32 } poison, ptr addrspace(1) %to.name, 0
  %both = insertvalue { ptr addrspace(1), i32 } %half, i32 %number, 1
  ret { ptr addrspace(1), i32 } %both
}

define i64 @filled(i64 %first) gc "statepoint-example" {
entry:
  %numbers = call ptr addrspace(1) @sidle_alloc_layout(ptr @array, i64 3)
  br label %test
test:
  %index = phi i64 [ 0, %entry ], [ %next, %body ]
  %length = call i64 @sidle_length(ptr addrspace(1) %numbers)
  %is_within = icmp slt i64 %index, %length
  br i1 %is_within, label %body, label %done
body:
  %slot = getelementptr i64, ptr addrspace(1) %numbers, i64 %index
  %number = add i64 %first, %index
  store i64 %number, ptr addrspace(1) %slot
  %next = add i64 %index, 1
  br label %test
done:
  %third = getelementptr i64, ptr addrspace(1) %numbers, i64 2
  %last = load i64, ptr addrspace(1) %third
  ret i64 %last
}
