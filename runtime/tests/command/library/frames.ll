; Frames that LLVM describes in each of its ways. Every function gives 42, after a collection has moved its objects.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_gc()
declare void @sidle_print_i64(i64)
declare i64 @through_c(ptr)
declare i64 @catches()
declare void @escape(ptr) "gc-leaf-function"
declare ptr addrspace(1) @box(i64)

define i64 @derived(i64 %far) noinline uwtable gc "statepoint-example" {
  %object = call ptr addrspace(1) @box(i64 42)
  br label %loop
loop:
  %cursor = phi ptr addrspace(1) [ %object, %0 ], [ %next, %loop ]
  %count = phi i64 [ 0, %0 ], [ %more, %loop ]
  %next = getelementptr i8, ptr addrspace(1) %cursor, i64 %far
  call void @sidle_gc()
  %more = add i64 %count, 1
  %done = icmp eq i64 %more, 2
  br i1 %done, label %exit, label %loop
exit:
  %back = mul i64 %far, -2
  %field = getelementptr i8, ptr addrspace(1) %next, i64 %back
  %value = load i64, ptr addrspace(1) %field
  ret i64 %value
}

define i64 @vector() noinline uwtable gc "statepoint-example" {
  %left = call ptr addrspace(1) @box(i64 40)
  %right = call ptr addrspace(1) @box(i64 2)
  %half = insertelement <2 x ptr addrspace(1)> poison, ptr addrspace(1) %left, i64 0
  %both = insertelement <2 x ptr addrspace(1)> %half, ptr addrspace(1) %right, i64 1
  call void @sidle_gc() [ "deopt"(i64 81985529216486895, i32 -1, ptr addrspace(1) null) ]
  %first = extractelement <2 x ptr addrspace(1)> %both, i64 0
  %second = extractelement <2 x ptr addrspace(1)> %both, i64 1
  %a = load i64, ptr addrspace(1) %first
  %b = load i64, ptr addrspace(1) %second
  %sum = add i64 %a, %b
  ret i64 %sum
}

; Its slots are found from a third register, which C saves on the way to the collection.
define i64 @dynamic_and_realigned(i64 %bytes) noinline uwtable gc "statepoint-example" {
  %aligned = alloca i8, align 128
  %object = call ptr addrspace(1) @box(i64 40)
  %buffer = alloca i8, i64 %bytes
  call void @escape(ptr %aligned)
  call void @escape(ptr %buffer)
  %two = call i64 @through_c(ptr @collects)
  %value = load i64, ptr addrspace(1) %object
  %sum = add i64 %value, %two
  ret i64 %sum
}

define i64 @collects(i64, i64, i64, i64, i64, i64, i64, i64 %last) noinline uwtable gc "statepoint-example" {
  call void @sidle_gc()
  ret i64 %last
}

define i64 @pushes_arguments() noinline uwtable optsize gc "statepoint-example" {
  %object = call ptr addrspace(1) @box(i64 39)
  %three = call i64 @collects(i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 3)
  %value = load i64, ptr addrspace(1) %object
  %sum = add i64 %value, %three
  ret i64 %sum
}

; It has its statepoint already, with an alloca among what is live.
declare token @llvm.experimental.gc.statepoint.p0(i64, i32, ptr, i32, i32, ...)
define i64 @in_alloca(ptr addrspace(1) %object) noinline uwtable gc "statepoint-example" {
  %slot = alloca ptr addrspace(1)
  store ptr addrspace(1) %object, ptr %slot
  call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @sidle_gc, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr %slot) ]
  %moved = load ptr addrspace(1), ptr %slot
  %value = load i64, ptr addrspace(1) %moved
  ret i64 %value
}

define i32 @main() uwtable gc "statepoint-example" {
  %kept = call ptr addrspace(1) @box(i64 42)
  %a = call i64 @derived(i64 1000000)
  call void @sidle_print_i64(i64 %a)
  %b = call i64 @vector()
  call void @sidle_print_i64(i64 %b)
  %c = call i64 @dynamic_and_realigned(i64 1000)
  call void @sidle_print_i64(i64 %c)
  %d = call i64 @pushes_arguments()
  call void @sidle_print_i64(i64 %d)
  %e = call i64 @in_alloca(ptr addrspace(1) %kept)
  call void @sidle_print_i64(i64 %e)
  %f = call i64 @catches()
  call void @sidle_print_i64(i64 %f)
  %g = load i64, ptr addrspace(1) %kept
  call void @sidle_print_i64(i64 %g)
  ret i32 0
}
