; `@sidle_layout` tells layouts apart by their addresses, and is null for every other object and every immediate.
declare ptr addrspace(1) @sidle_alloc_layout(ptr, i64)
declare ptr addrspace(1) @sidle_alloc_bytes(i64)
declare ptr addrspace(1) @sidle_alloc_tagged(i64, i64, i64)
declare ptr @sidle_layout(ptr addrspace(1))
declare void @sidle_gc()
declare i64 @sidle_identity_hash(ptr addrspace(1))
declare void @sidle_print_i64(i64)

define void @truth(i1 %holds) gc "statepoint-example" {
  %number = zext i1 %holds to i64
  call void @sidle_print_i64(i64 %number)
  ret void
}

@class = constant { ptr, i32, [4 x i32] } { ptr @truth, i32 7, [4 x i32] [i32 16, i32 0, i32 1, i32 8] }
@twin = constant [16 x i8] c"\10\00\00\00\00\00\00\00\01\00\00\00\08\00\00\00", align 4
@filled = global [4 x i32] zeroinitializer
@static = addrspace(1) constant { i64, ptr addrspace(1) } zeroinitializer, !sidle.layout !{ptr getelementptr (i8, ptr @class, i64 12)}
@plain = addrspace(1) constant i64 0, !sidle.tag !{i32 276}
; Each word is what the header of an object with the first layout might be.
@decoy = global [2 x i64] [i64 276, i64 276]

; Prints 1, 2 or 3 for the three layouts, and 0 for none.
define void @classify(ptr addrspace(1) %value) noinline gc "statepoint-example" {
  %layout = call ptr @sidle_layout(ptr addrspace(1) %value)
  %is_class = icmp eq ptr %layout, getelementptr (i8, ptr @class, i64 12)
  call void @sidle_gc()
  %again = call ptr @sidle_layout(ptr addrspace(1) %value)
  %is_twin = icmp eq ptr @twin, %again
  %is_filled = icmp eq ptr %again, @filled
  %is_some = icmp ne ptr %layout, null
  %other = select i1 %is_some, i64 -1, i64 0
  %third = select i1 %is_filled, i64 3, i64 %other
  %second = select i1 %is_twin, i64 2, i64 %third
  %kind = select i1 %is_class, i64 1, i64 %second
  call void @sidle_print_i64(i64 %kind)
  ret void
}

define void @make(ptr %layout) noinline gc "statepoint-example" {
  %object = call ptr addrspace(1) @sidle_alloc_layout(ptr %layout, i64 0)
  call i64 @sidle_identity_hash(ptr addrspace(1) %object)
  call void @classify(ptr addrspace(1) %object)
  ret void
}

define i32 @main() gc "statepoint-example" {
  store i32 3, ptr @filled
  %first = call ptr addrspace(1) @sidle_alloc_layout(ptr getelementptr (i8, ptr @class, i64 12), i64 0)
  call void @classify(ptr addrspace(1) %first)
  call void @make(ptr getelementptr (i8, ptr @class, i64 12))
  call void @make(ptr @twin)
  call void @make(ptr @filled)
  call void @classify(ptr addrspace(1) @static)

  %tagged = call ptr addrspace(1) @sidle_alloc_tagged(i64 20, i64 1, i64 0)
  call void @classify(ptr addrspace(1) %tagged)
  %array = call ptr addrspace(1) @sidle_alloc_bytes(i64 20)
  call i64 @sidle_identity_hash(ptr addrspace(1) %array)
  call void @classify(ptr addrspace(1) %array)
  call void @classify(ptr addrspace(1) @plain)
  call void @classify(ptr addrspace(1) null)
  call void @classify(ptr addrspace(1) inttoptr (i64 5 to ptr addrspace(1)))
  call void @classify(ptr addrspace(1) inttoptr (i64 -1 to ptr addrspace(1)))
  call void @classify(ptr addrspace(1) inttoptr (i64 8192 to ptr addrspace(1)))
  call void @classify(ptr addrspace(1) inttoptr (i64 u0x4001000000000000 to ptr addrspace(1)))
  %beside = ptrtoint ptr getelementptr (i8, ptr @decoy, i64 8) to i64
  %foreign = inttoptr i64 %beside to ptr addrspace(1)
  call void @classify(ptr addrspace(1) %foreign)

  %layout = call ptr @sidle_layout(ptr addrspace(1) %first)
  %own = getelementptr i8, ptr %layout, i64 -4
  %number = load i32, ptr %own
  %is_seven = icmp eq i32 %number, 7
  call void @truth(i1 %is_seven)
  ret i32 0
}

;> 1
;> 1
;> 2
;> 3
;> 1
;> 0
;> 0
;> 0
;> 0
;> 0
;> 0
;> 0
;> 0
;> 0
;> 1
