; Elements that mix slots and numbers, behind a fixed part that ends within a word: in objects that are scanned by a map of
; their words, by the layout itself, and that are old from birth. Each is zeroed, and gets its barriers.
; stress: 37
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare ptr addrspace(1) @sidle_alloc_layout(ptr, i64)
declare ptr addrspace(1) @sidle_alloc_bytes(i64)
declare i64 @sidle_length(ptr addrspace(1))
declare void @sidle_gc()
declare void @sidle_keep_alive(ptr addrspace(1))
declare i64 @sidle_identity_hash(ptr addrspace(1))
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

; { ref owner, i32 count } and then { i32, ref key, i32 }, which starts at 12.
@table = constant [5 x i32] [i32 12, i32 16, i32 2, i32 0, i32 16]
@same = global [5 x i32] [i32 12, i32 16, i32 2, i32 0, i32 16]

define void @try(ptr addrspace(1) %table) noinline gc "statepoint-example" {
entry:
  %length = call i64 @sidle_length(ptr addrspace(1) %table)
  %hash = call i64 @sidle_identity_hash(ptr addrspace(1) %table)
  %end = shl i64 %length, 4
  call void @sidle_gc()
  br label %check
check:
  %at = phi i64 [ 0, %entry ], [ %next, %check ]
  %dirt = phi i128 [ 0, %entry ], [ %more_dirt, %check ]
  %pair = getelementptr i8, ptr addrspace(1) %table, i64 %at
  %bits = load i128, ptr addrspace(1) %pair, align 8
  %more_dirt = or i128 %dirt, %bits
  %next = add i64 %at, 16
  %more = icmp ule i64 %next, %end
  br i1 %more, label %check, label %fill
fill:
  %is_clean = icmp eq i128 %more_dirt, 0
  call void @truth(i1 %is_clean)
  %box = call ptr addrspace(1) @box(i64 %length)
  %last = getelementptr i8, ptr addrspace(1) %table, i64 %end
  store ptr addrspace(1) %box, ptr addrspace(1) %last
  %numbers = getelementptr i8, ptr addrspace(1) %last, i64 8
  store i32 -8, ptr addrspace(1) %numbers
  call void @churn()
  call void @show(ptr addrspace(1) %table, i64 %end)
  call void @sidle_gc()
  call void @show(ptr addrspace(1) %table, i64 %end)
  %now = call i64 @sidle_identity_hash(ptr addrspace(1) %table)
  %is_same = icmp eq i64 %now, %hash
  call void @truth(i1 %is_same)
  ret void
}

define void @both(i64 %length) noinline gc "statepoint-example" {
  %known = call ptr addrspace(1) @sidle_alloc_layout(ptr @table, i64 %length)
  call void @try(ptr addrspace(1) %known)
  %unknown = call ptr addrspace(1) @sidle_alloc_layout(ptr @same, i64 %length)
  call void @try(ptr addrspace(1) %unknown)
  ret void
}

define i32 @main() gc "statepoint-example" {
  call void @both(i64 0)
  call void @both(i64 31)
  call void @both(i64 254)
  call void @both(i64 255)
  call void @both(i64 2100)
  %fixed = call ptr addrspace(1) @sidle_alloc_layout(ptr @table, i64 3)
  call void @try(ptr addrspace(1) %fixed)
  ret i32 0
}

;> 1
;> 0
;> 0
;> 1
;> 1
;> 0
;> 0
;> 1
;> 1
;> 31
;> 31
;> 1
;> 1
;> 31
;> 31
;> 1
;> 1
;> 254
;> 254
;> 1
;> 1
;> 254
;> 254
;> 1
;> 1
;> 255
;> 255
;> 1
;> 1
;> 255
;> 255
;> 1
;> 1
;> 2100
;> 2100
;> 1
;> 1
;> 2100
;> 2100
;> 1
;> 1
;> 3
;> 3
;> 1
