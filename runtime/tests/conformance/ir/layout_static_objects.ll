; A static object has the length that its type leaves room for, and the slots of its layout, even if its type is bytes.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare ptr addrspace(1) @sidle_alloc_bytes(i64)
declare ptr @sidle_layout(ptr addrspace(1))
declare i64 @sidle_length(ptr addrspace(1))
declare i64 @sidle_tag(ptr addrspace(1))
declare void @sidle_gc()
declare void @sidle_keep_alive(ptr addrspace(1))
declare void @sidle_print_i64(i64)

define ptr addrspace(1) @box(i64 %number) noinline gc "statepoint-example" {
  %object = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store i64 %number, ptr addrspace(1) %object
  ret ptr addrspace(1) %object
}

; Prints the number in the box that a slot refers to.
define void @show(ptr addrspace(1) %object, i64 %offset) noinline gc "statepoint-example" {
  %slot = getelementptr i8, ptr addrspace(1) %object, i64 %offset
  %box = load ptr addrspace(1), ptr addrspace(1) %slot
  %number = load i64, ptr addrspace(1) %box
  call void @sidle_print_i64(i64 %number)
  ret void
}

; Fills a small nursery twice.
define void @churn() noinline gc "statepoint-example" {
entry:
  br label %loop
loop:
  %turn = phi i64 [ 0, %entry ], [ %next, %loop ]
  %garbage = call ptr addrspace(1) @sidle_alloc_bytes(i64 4000)
  call void @sidle_keep_alive(ptr addrspace(1) %garbage)
  %next = add i64 %turn, 1
  %more = icmp ult i64 %next, 40
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @truth(i1 %holds) gc "statepoint-example" {
  %number = zext i1 %holds to i64
  call void @sidle_print_i64(i64 %number)
  ret void
}

@text = constant [3 x i32] [i32 8, i32 1, i32 0]
@vector = constant [4 x i32] [i32 8, i32 8, i32 1, i32 8]
@hello = addrspace(1) constant { i64, [5 x i8] } { i64 0, [5 x i8] c"hello" }, !sidle.layout !0
@typed = addrspace(1) global { i64, [3 x ptr addrspace(1)] } zeroinitializer, !sidle.layout !{ptr @vector}
@closure = addrspace(1) global { ptr, [2 x i64] } { ptr @truth, [2 x i64] [i64 1, i64 3] }, !sidle.layout !{ptr @vector}
@bytes = addrspace(1) global [24 x i8] zeroinitializer, !sidle.layout !{ptr @vector}

define void @describe(ptr addrspace(1) %object, ptr %expected) noinline gc "statepoint-example" {
  %length = call i64 @sidle_length(ptr addrspace(1) %object)
  call void @sidle_print_i64(i64 %length)
  %tag = call i64 @sidle_tag(ptr addrspace(1) %object)
  call void @sidle_print_i64(i64 %tag)
  %layout = call ptr @sidle_layout(ptr addrspace(1) %object)
  %is_expected = icmp eq ptr %layout, %expected
  call void @truth(i1 %is_expected)
  ret void
}

define void @keep(ptr addrspace(1) %vector, i64 %number) noinline gc "statepoint-example" {
  %box = call ptr addrspace(1) @box(i64 %number)
  %slot = getelementptr i8, ptr addrspace(1) %vector, i64 16
  store ptr addrspace(1) %box, ptr addrspace(1) %slot
  call void @churn()
  call void @sidle_gc()
  call void @show(ptr addrspace(1) %vector, i64 16)
  ret void
}

define i32 @main() gc "statepoint-example" {
  call void @describe(ptr addrspace(1) @hello, ptr @text)
  call void @describe(ptr addrspace(1) @typed, ptr @vector)
  call void @describe(ptr addrspace(1) @bytes, ptr @vector)
  call void @keep(ptr addrspace(1) @typed, i64 41)
  call void @keep(ptr addrspace(1) @bytes, i64 42)
  call void @keep(ptr addrspace(1) @closure, i64 43)
  %code = load ptr, ptr addrspace(1) @closure
  call void %code(i1 false)
  %length = call i64 @sidle_length(ptr addrspace(1) @hello)
  call void @sidle_print_i64(i64 %length)
  %layout = call ptr @sidle_layout(ptr addrspace(1) @bytes)
  %is_vector = icmp eq ptr %layout, @vector
  call void @truth(i1 %is_vector)
  ret i32 0
}

!0 = !{ptr @text}

;> 5
;> 0
;> 1
;> 3
;> 0
;> 1
;> 2
;> 0
;> 1
;> 41
;> 42
;> 43
;> 0
;> 5
;> 1
