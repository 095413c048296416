; Vectors of pointers are built, shuffled, selected per lane and indexed by a variable across collections.
; Lanes hold bases, derived pointers and null, so every lane needs its own base.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_gc()
declare void @sidle_print_i64(i64)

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

define i32 @main() gc "statepoint-example" {
entry:
  %a = call ptr addrspace(1) @words(i64 3, i64 10)
  %b = call ptr addrspace(1) @words(i64 5, i64 20)
  %c = call ptr addrspace(1) @words(i64 2, i64 30)
  %b16 = getelementptr i8, ptr addrspace(1) %b, i64 16
  %v0 = insertelement <2 x ptr addrspace(1)> poison, ptr addrspace(1) %a, i32 0
  %v1 = insertelement <2 x ptr addrspace(1)> %v0, ptr addrspace(1) %b16, i32 1
  %w = insertelement <2 x ptr addrspace(1)> zeroinitializer, ptr addrspace(1) %c, i32 1
  call void @sidle_gc()
  %wide = shufflevector <2 x ptr addrspace(1)> %v1, <2 x ptr addrspace(1)> %w, <4 x i32> <i32 3, i32 1, i32 2, i32 0>
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %cur = phi <4 x ptr addrspace(1)> [ %wide, %entry ], [ %rot, %loop ]
  call void @sidle_gc()
  %rot = shufflevector <4 x ptr addrspace(1)> %cur, <4 x ptr addrspace(1)> poison, <4 x i32> <i32 3, i32 0, i32 1, i32 2>
  %holes = icmp eq <4 x ptr addrspace(1)> %cur, zeroinitializer
  %filled = select <4 x i1> %holes, <4 x ptr addrspace(1)> %rot, <4 x ptr addrspace(1)> %cur
  %k = mul i64 %i, 2
  %lane = and i64 %k, 3
  %p = extractelement <4 x ptr addrspace(1)> %filled, i64 %lane
  call void @sidle_gc()
  %val1 = load i64, ptr addrspace(1) %p
  call void @sidle_print_i64(i64 %val1)
  %i.next = add i64 %i, 1
  %i.more = icmp slt i64 %i.next, 4
  br i1 %i.more, label %loop, label %exit
exit:
  %last = extractelement <4 x ptr addrspace(1)> %rot, i32 1
  %val2 = load i64, ptr addrspace(1) %last
  call void @sidle_print_i64(i64 %val2)
  ret i32 0
}

;> 30
;> 22
;> 22
;> 10
;> 22
