; A minor collection skips the unchanged parts of a large table, so every way of writing to one must be noticed.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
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

@table = global [5000 x ptr addrspace(1)] zeroinitializer
@own = thread_local global [4000 x ptr addrspace(1)] zeroinitializer
@object = addrspace(1) global [3000 x ptr addrspace(1)] zeroinitializer

define void @through_pointer(ptr %slot, i64 %value) noinline gc "statepoint-example" {
  %object = call ptr addrspace(1) @box(i64 %value)
  store ptr addrspace(1) %object, ptr %slot
  ret void
}

define void @through_reference(ptr addrspace(1) %array, i64 %index, i64 %value) noinline gc "statepoint-example" {
  %object = call ptr addrspace(1) @box(i64 %value)
  %slot = getelementptr ptr addrspace(1), ptr addrspace(1) %array, i64 %index
  store ptr addrspace(1) %object, ptr addrspace(1) %slot
  ret void
}

define void @by_exchange(ptr %slot, i64 %value) noinline gc "statepoint-example" {
  %object = call ptr addrspace(1) @box(i64 %value)
  %old = atomicrmw xchg ptr %slot, ptr addrspace(1) %object seq_cst
  ret void
}

; The second of the two slots has the reference.
define void @by_copy(ptr %slots, i64 %value) noinline gc "statepoint-example" {
  %pair = call ptr addrspace(1) @sidle_alloc(i64 2, i64 0)
  call void @through_reference(ptr addrspace(1) %pair, i64 1, i64 %value)
  call void @llvm.memcpy.p0.p1.i64(ptr %slots, ptr addrspace(1) %pair, i64 16, i1 false)
  ret void
}

define void @show_at(ptr %slot) noinline gc "statepoint-example" {
  %garbage = call ptr addrspace(1) @box(i64 -1)
  %object = load ptr addrspace(1), ptr %slot
  call void @show(ptr addrspace(1) %object)
  ret void
}

define i32 @main() gc "statepoint-example" {
  %local = alloca [300 x ptr addrspace(1)], align 32
  %large = alloca [3000 x ptr addrspace(1)]
  %last_local = getelementptr ptr addrspace(1), ptr %local, i64 299
  call void @through_pointer(ptr %last_local, i64 1)
  call void @through_pointer(ptr getelementptr (ptr addrspace(1), ptr @table, i64 4999), i64 2)
  call void @by_exchange(ptr getelementptr (ptr addrspace(1), ptr @table, i64 1000), i64 3)
  call void @by_copy(ptr getelementptr (ptr addrspace(1), ptr @table, i64 2046), i64 4)
  call void @through_reference(ptr addrspace(1) @object, i64 2500, i64 5)
  call void @show_at(ptr %last_local)
  call void @show_at(ptr getelementptr (ptr addrspace(1), ptr @table, i64 4999))
  call void @show_at(ptr getelementptr (ptr addrspace(1), ptr @table, i64 1000))
  call void @show_at(ptr getelementptr (ptr addrspace(1), ptr @table, i64 2047))
  %in_object = load ptr addrspace(1), ptr addrspace(1) getelementptr (ptr addrspace(1), ptr addrspace(1) @object, i64 2500)
  call void @show(ptr addrspace(1) %in_object)
  %direct = call ptr addrspace(1) @box(i64 6)
  %in_frame = getelementptr ptr addrspace(1), ptr %large, i64 2999
  store volatile ptr addrspace(1) %direct, ptr %in_frame
  call void @show_at(ptr %in_frame)
  call void @through_pointer(ptr getelementptr (ptr addrspace(1), ptr @own, i64 3000), i64 7)
  call void @show_at(ptr getelementptr (ptr addrspace(1), ptr @own, i64 3000))
  ret i32 0
}

;> 1
;> 2
;> 3
;> 4
;> 5
;> 6
;> 7
