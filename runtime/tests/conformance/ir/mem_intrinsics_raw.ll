; memset, memcpy and overlapping memmove work on untraced bytes through interior pointers.
; Their addresses cross collections, one lies at a large offset, and the reference slot beside them survives.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_gc()
declare void @sidle_print_i64(i64)
declare void @llvm.memset.p1.i64(ptr addrspace(1), i8, i64, i1)
declare void @llvm.memcpy.p1.p1.i64(ptr addrspace(1), ptr addrspace(1), i64, i1)
declare void @llvm.memmove.p1.p1.i64(ptr addrspace(1), ptr addrspace(1), i64, i1)
declare void @llvm.memcpy.p0.p1.i64(ptr, ptr addrspace(1), i64, i1)

define ptr addrspace(1) @words(i64 %n, i64 %first) gc "statepoint-example" {
entry:
  %size = shl i64 %n, 3
  %o = call ptr addrspace(1) @sidle_alloc(i64 0, i64 %size)
  br label %fill
fill:
  %i = phi i64 [ 0, %entry ], [ %i.next, %fill ]
  %p = getelementptr i64, ptr addrspace(1) %o, i64 %i
  %v = add i64 %first, %i
  store i64 %v, ptr addrspace(1) %p
  %i.next = add i64 %i, 1
  %i.more = icmp slt i64 %i.next, %n
  br i1 %i.more, label %fill, label %done
done:
  ret ptr addrspace(1) %o
}

define void @run(i64 %len) gc "statepoint-example" {
entry:
  %buffer = alloca i64
  %src = call ptr addrspace(1) @words(i64 6, i64 1)
  %dst = call ptr addrspace(1) @sidle_alloc(i64 1, i64 40064)
  store ptr addrspace(1) %src, ptr addrspace(1) %dst
  %raw = getelementptr i8, ptr addrspace(1) %dst, i64 8
  %far = getelementptr i8, ptr addrspace(1) %dst, i64 40011
  call void @sidle_gc()
  call void @llvm.memset.p1.i64(ptr addrspace(1) %far, i8 1, i64 %len, i1 false)
  %src8 = getelementptr i8, ptr addrspace(1) %src, i64 8
  call void @sidle_gc()
  call void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) %raw, ptr addrspace(1) %src8, i64 %len, i1 false)
  %raw8 = getelementptr i8, ptr addrspace(1) %raw, i64 8
  call void @sidle_gc()
  call void @llvm.memmove.p1.p1.i64(ptr addrspace(1) %raw8, ptr addrspace(1) %raw, i64 %len, i1 false)
  call void @llvm.memmove.p1.p1.i64(ptr addrspace(1) %src, ptr addrspace(1) %src8, i64 24, i1 false)
  call void @llvm.memset.p1.i64(ptr addrspace(1) %raw, i8 -1, i64 0, i1 false)
  call void @sidle_gc()
  %end = getelementptr i8, ptr addrspace(1) %raw, i64 %len
  call void @llvm.memcpy.p0.p1.i64(ptr %buffer, ptr addrspace(1) %end, i64 8, i1 false)
  %copied = load i64, ptr %buffer
  call void @sidle_print_i64(i64 %copied)
  %val1 = load i64, ptr addrspace(1) %raw
  call void @sidle_print_i64(i64 %val1)
  %val2 = load i64, ptr addrspace(1) %raw8
  call void @sidle_print_i64(i64 %val2)
  %edge = getelementptr i8, ptr addrspace(1) %dst, i64 40008
  %word = load i64, ptr addrspace(1) %edge
  call void @sidle_print_i64(i64 %word)
  %ref3 = load ptr addrspace(1), ptr addrspace(1) %dst
  %val3 = load i64, ptr addrspace(1) %ref3
  call void @sidle_print_i64(i64 %val3)
  ret void
}

define i32 @main() gc "statepoint-example" {
entry:
  call void @run(i64 16)
  call void @run(i64 40)
  ret i32 0
}

;> 3
;> 2
;> 2
;> 72340172838010880
;> 2
;> 6
;> 2
;> 2
;> 72340172838010880
;> 2
