; Malformed constant layouts, static objects that disagree with theirs, and references where a layout has no slot.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare ptr addrspace(1) @sidle_alloc_layout(ptr, i64)

@pair = constant [4 x i32] [i32 16, i32 0, i32 1, i32 8]
@table = constant [4 x i32] [i32 8, i32 16, i32 1, i32 16]
@misaligned = constant [4 x i32] [i32 16, i32 0, i32 1, i32 4]
@short = constant [4 x i32] [i32 16, i32 0, i32 2, i32 0]
@odd_elements = constant [4 x i32] [i32 0, i32 12, i32 1, i32 0]

@small = addrspace(1) global i64 0, !sidle.layout !{ptr @pair}  ;~ has 8 bytes, but its layout needs 16
@swapped = addrspace(1) global { ptr addrspace(1), i64 } zeroinitializer, !sidle.layout !{ptr @pair}  ;~ which its layout does not trace
@code = addrspace(1) global { i64, ptr } { i64 1, ptr @main }, !sidle.layout !{ptr @pair}  ;~ where its type has no reference
@crooked = addrspace(1) global [2 x i64] zeroinitializer, !sidle.layout !{ptr @misaligned}  ;~ is malformed
@tagged = addrspace(1) constant [2 x i64] zeroinitializer, !sidle.tag !{i32 1}, !sidle.layout !{ptr @pair}  ;~ both a tag and a layout
@numbered = addrspace(1) global i64 0, !sidle.layout !{i32 1}  ;~ is not one address in a global
@elsewhere = external constant [3 x i32]
@foreign = addrspace(1) constant i64 0, !sidle.layout !{ptr @elsewhere}  ;~ a global of the program's own
@plain = global [2 x i64] zeroinitializer, !sidle.layout !{ptr @pair}  ;~ is no static object

define void @stores(ptr addrspace(1) %value, i64 %index) gc "statepoint-example" {
  %pair = call ptr addrspace(1) @sidle_alloc_layout(ptr @pair, i64 0)
  store ptr addrspace(1) %value, ptr addrspace(1) %pair  ;~ a reference is stored where the collector does not trace it
  %table = call ptr addrspace(1) @sidle_alloc_layout(ptr @table, i64 %index)
  %key = getelementptr { i64, ptr addrspace(1) }, ptr addrspace(1) %table, i64 %index, i32 1
  %value_slot = getelementptr i8, ptr addrspace(1) %key, i64 8
  store ptr addrspace(1) %value, ptr addrspace(1) %value_slot
  store ptr addrspace(1) %value, ptr addrspace(1) %key  ;~ a reference is stored where the collector does not trace it
  %record = call ptr addrspace(1) @sidle_alloc(i64 1, i64 8)
  call void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) %record, ptr addrspace(1) %pair, i64 16, i1 false)  ;~ a reference is copied to where
  call void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) %value, ptr addrspace(1) %pair, i64 12, i1 false)  ;~ only part of a reference
  ret void
}

define i32 @main() gc "statepoint-example" {
  call ptr addrspace(1) @sidle_alloc_layout(ptr @misaligned, i64 0)  ;~ the offset 4 is no multiple of 8
  call ptr addrspace(1) @sidle_alloc_layout(ptr @short, i64 0)  ;~ ends before its last field
  call ptr addrspace(1) @sidle_alloc_layout(ptr @odd_elements, i64 0)  ;~ an element's size is no multiple of 8
  %within = getelementptr i8, ptr @pair, i64 2
  call ptr addrspace(1) @sidle_alloc_layout(ptr %within, i64 0)  ;~ its address is no multiple of 4
  ret i32 0
}
