; Element-atomic copies of references into an old array, and references kept only in an alloca of bytes.
target datalayout = "e-m:e-i64:64-i128:128-n8:16:32:64-S128-ni:1"

declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare ptr addrspace(1) @sidle_alloc_refs(i64)
declare ptr addrspace(1) @sidle_alloc_bytes(i64)
declare void @sidle_keep_alive(ptr addrspace(1))
declare void @sidle_gc()
declare void @sidle_print_i64(i64)

define ptr addrspace(1) @box(i64 %number) noinline gc "statepoint-example" {
  %object = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  store i64 %number, ptr addrspace(1) %object
  ret ptr addrspace(1) %object
}

define void @churn() noinline gc "statepoint-example" {
entry:
  br label %loop
loop:
  %turn = phi i64 [ 0, %entry ], [ %next, %loop ]
  %garbage = call ptr addrspace(1) @sidle_alloc_bytes(i64 2000)
  call void @sidle_keep_alive(ptr addrspace(1) %garbage)
  %next = add i64 %turn, 1
  %more = icmp ult i64 %next, 80
  br i1 %more, label %loop, label %done
done:
  ret void
}

; Leaves 10, 11 and 12 in the slots from %index on.
define void @fill(ptr addrspace(1) %array, i64 %index) noinline gc "statepoint-example" {
entry:
  %source = call ptr addrspace(1) @sidle_alloc_refs(i64 3)
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %number = add i64 %i, 10
  %value = call ptr addrspace(1) @box(i64 %number)
  %slot = getelementptr ptr addrspace(1), ptr addrspace(1) %source, i64 %i
  store ptr addrspace(1) %value, ptr addrspace(1) %slot
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, 3
  br i1 %more, label %loop, label %copy
copy:
  %to = getelementptr ptr addrspace(1), ptr addrspace(1) %array, i64 %index
  call void @llvm.memcpy.element.unordered.atomic.p1.p1.i64(
      ptr addrspace(1) align 8 %to, ptr addrspace(1) align 8 %source, i64 24, i32 8)
  ret void
}

define void @show(ptr addrspace(1) %array) noinline gc "statepoint-example" {
entry:
  call void @churn()
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %print ]
  %slot = getelementptr ptr addrspace(1), ptr addrspace(1) %array, i64 %i
  %value = load ptr addrspace(1), ptr addrspace(1) %slot
  %empty = icmp eq ptr addrspace(1) %value, null
  br i1 %empty, label %print, label %full
full:
  %content = load i64, ptr addrspace(1) %value
  br label %print
print:
  %number = phi i64 [ 0, %loop ], [ %content, %full ]
  call void @sidle_print_i64(i64 %number)
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, 6
  br i1 %more, label %loop, label %done
done:
  ret void
}

; Takes a struct of a number, a reference, a number and a reference, by its address.
define i64 @digest(ptr %struct) noinline gc "statepoint-example" {
  call void @churn()
  call void @sidle_gc()
  %at8 = getelementptr i8, ptr %struct, i64 8
  %at24 = getelementptr i8, ptr %struct, i64 24
  %plain = load i64, ptr %struct
  %first = load ptr addrspace(1), ptr %at8
  %second = load ptr addrspace(1), ptr %at24
  %a = load i64, ptr addrspace(1) %first
  %b = load i64, ptr addrspace(1) %second
  %ab = add i64 %a, %b
  %sum = add i64 %ab, %plain
  ret i64 %sum
}

define i32 @main() gc "statepoint-example" {
  %bytes = alloca [32 x i8], align 8
  %array = call ptr addrspace(1) @sidle_alloc_refs(i64 6)
  call void @sidle_gc()
  call void @fill(ptr addrspace(1) %array, i64 1)
  call void @show(ptr addrspace(1) %array)

  call void @fill(ptr addrspace(1) %array, i64 0)
  %third = getelementptr i8, ptr addrspace(1) %array, i64 16
  call void @llvm.memmove.element.unordered.atomic.p1.p1.i64(
      ptr addrspace(1) align 8 %third, ptr addrspace(1) align 8 %array, i64 32, i32 8)
  call void @llvm.memset.p1.i64(ptr addrspace(1) align 8 %array, i8 0, i64 24, i1 false)
  call void @show(ptr addrspace(1) %array)

  %at8 = getelementptr i8, ptr %bytes, i64 8
  %at16 = getelementptr i8, ptr %bytes, i64 16
  %at24 = getelementptr i8, ptr %at16, i64 8
  store i64 4000, ptr %bytes
  store i64 -8, ptr %at16
  %first = call ptr addrspace(1) @box(i64 300)
  store ptr addrspace(1) %first, ptr %at8
  %second = call ptr addrspace(1) @box(i64 21)
  store ptr addrspace(1) %second, ptr %at24
  %sum = call i64 @digest(ptr %bytes)
  call void @sidle_print_i64(i64 %sum)
  ret i32 0
}

;> 0
;> 10
;> 11
;> 12
;> 0
;> 0
;> 0
;> 0
;> 0
;> 11
;> 12
;> 12
;> 4321
