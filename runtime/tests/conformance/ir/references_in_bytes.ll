; References are roots in allocas and globals of bytes, however they get there.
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

@arena = internal global [32 x i8] zeroinitializer, align 8

define void @fill_second_word(ptr %memory, i64 %value) noinline gc "statepoint-example" {
  %object = call ptr addrspace(1) @box(i64 %value)
  %slot = getelementptr i8, ptr %memory, i64 8
  store ptr addrspace(1) %object, ptr %slot
  ret void
}

define void @show_second_word(ptr %memory) noinline gc "statepoint-example" {
  call void @sidle_gc()
  %slot = getelementptr i8, ptr %memory, i64 8
  %object = load ptr addrspace(1), ptr %slot
  call void @show(ptr addrspace(1) %object)
  ret void
}

; Nothing here says that the temporary holds a reference.
define void @swap(ptr addrspace(1) %left, ptr addrspace(1) %right) noinline gc "statepoint-example" {
  %held = alloca [8 x i8], align 8
  call void @llvm.memcpy.p0.p1.i64(ptr %held, ptr addrspace(1) %left, i64 8, i1 false)
  call void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) %left, ptr addrspace(1) %right, i64 8, i1 false)
  call void @sidle_gc()
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %right, ptr %held, i64 8, i1 false)
  ret void
}

define ptr addrspace(1) @cell(i64 %value) noinline gc "statepoint-example" {
  %object = call ptr addrspace(1) @box(i64 %value)
  %cell = call ptr addrspace(1) @sidle_alloc(i64 1, i64 0)
  store ptr addrspace(1) %object, ptr addrspace(1) %cell
  ret ptr addrspace(1) %cell
}

define void @by_cursor() noinline gc "statepoint-example" {
entry:
  %array = alloca [32 x i8], align 8
  br label %fill
fill:
  %cursor = phi ptr [ %array, %entry ], [ %cursor.next, %fill ]
  %value = phi i64 [ 50, %entry ], [ %value.next, %fill ]
  %object = call ptr addrspace(1) @box(i64 %value)
  store ptr addrspace(1) %object, ptr %cursor
  %cursor.next = getelementptr i8, ptr %cursor, i64 8
  %value.next = add i64 %value, 1
  %is_full = icmp eq i64 %value.next, 54
  br i1 %is_full, label %done, label %fill
done:
  %last_two = getelementptr i8, ptr %array, i64 16
  call void @show_second_word(ptr %last_two)
  ret void
}

; The slot holds a reference and then a narrow number, which must not leave half of an address behind.
define void @as_union() noinline gc "statepoint-example" {
  %union = alloca [8 x i8], align 8
  %object = call ptr addrspace(1) @box(i64 60)
  store volatile ptr addrspace(1) %object, ptr %union
  call void @sidle_gc()
  %moved = load volatile ptr addrspace(1), ptr %union
  call void @show(ptr addrspace(1) %moved)
  store volatile i8 64, ptr %union
  call void @sidle_gc()
  %byte = load volatile i8, ptr %union
  %number = zext i8 %byte to i64
  call void @sidle_print_i64(i64 %number)
  ret void
}

@stack = internal global [1024 x i8] zeroinitializer, align 8
@top = internal global ptr @stack

; Only the pointer that is kept in a global leads to the bytes.
define void @push(i64 %value) noinline gc "statepoint-example" {
  %object = call ptr addrspace(1) @box(i64 %value)
  %top = load ptr, ptr @top
  store ptr addrspace(1) %object, ptr %top
  %above = getelementptr i8, ptr %top, i64 800
  store ptr %above, ptr @top
  ret void
}

@numbers = internal global [3 x i64] [i64 5, i64 7, i64 9]

define ptr @second_word(ptr %memory) noinline {
  %slot = getelementptr i8, ptr %memory, i64 8
  ret ptr %slot
}

define void @put({ ptr, i64 } %slice) noinline gc "statepoint-example" {
  %slot = extractvalue { ptr, i64 } %slice, 0
  %value = extractvalue { ptr, i64 } %slice, 1
  %object = call ptr addrspace(1) @box(i64 %value)
  store ptr addrspace(1) %object, ptr %slot
  ret void
}

define void @set_low_byte(ptr %slot) noinline {
  call void @llvm.memset.p0.i64(ptr %slot, i8 8, i64 1, i1 false)
  ret void
}

; The way from the global to the store leads through a result, an aggregate and an indirect call.
define void @roundabout(ptr %putter) noinline gc "statepoint-example" {
  %slot = call ptr @second_word(ptr @numbers)
  %slice = insertvalue { ptr, i64 } { ptr null, i64 80 }, ptr %slot, 0
  call void %putter({ ptr, i64 } %slice)
  call void @sidle_gc()
  %first = call ptr addrspace(1) @sidle_alloc(i64 1, i64 0)
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %first, ptr %slot, i64 8, i1 false)
  call void @set_low_byte(ptr %slot)
  call void @sidle_gc()
  %byte = load i8, ptr %slot
  %last = load i8, ptr getelementptr (i8, ptr @numbers, i64 16)
  %sum = add i8 %byte, %last
  %number = zext i8 %sum to i64
  call void @sidle_print_i64(i64 %number)
  %object = load ptr addrspace(1), ptr addrspace(1) %first
  call void @show(ptr addrspace(1) %object)
  ret void
}

define i32 @main() gc "statepoint-example" {
  %filled = alloca [16 x i8], align 8
  %copy = alloca i64, i32 2
  %onward = alloca [2 x i64]
  store i64 7, ptr %filled
  call void @fill_second_word(ptr %filled, i64 10)
  call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr %filled, i64 16, i1 true)
  call void @sidle_gc()
  call void @llvm.memcpy.p0.p0.i64(ptr %onward, ptr %copy, i64 16, i1 true)
  call void @show_second_word(ptr %onward)

  call void @fill_second_word(ptr getelementptr (i8, ptr @arena, i64 16), i64 20)
  call void @show_second_word(ptr getelementptr (i8, ptr @arena, i64 16))

  %left = call ptr addrspace(1) @cell(i64 30)
  %right = call ptr addrspace(1) @cell(i64 40)
  call void @swap(ptr addrspace(1) %left, ptr addrspace(1) %right)
  %swapped = load ptr addrspace(1), ptr addrspace(1) %right
  call void @show(ptr addrspace(1) %swapped)

  call void @by_cursor()
  call void @as_union()

  call void @push(i64 70)
  call void @push(i64 71)
  call void @sidle_gc()
  %top = load ptr, ptr @top
  %below = getelementptr i8, ptr %top, i64 -800
  %pushed = load ptr addrspace(1), ptr %below
  call void @show(ptr addrspace(1) %pushed)
  call void @roundabout(ptr @put)
  ret i32 0
}

;> 10
;> 20
;> 30
;> 53
;> 60
;> 64
;> 71
;> 17
;> 80
