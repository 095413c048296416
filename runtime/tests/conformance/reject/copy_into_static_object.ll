; A static object has slots only where its type says, so a reference that is copied elsewhere in it would be lost.
declare ptr addrspace(1) @sidle_alloc(i64, i64)

@numbers = addrspace(1) global [2 x i64] zeroinitializer
@pair = addrspace(1) global { ptr addrspace(1), i64 } zeroinitializer
@template = constant { ptr addrspace(1), i64 } { ptr addrspace(1) null, i64 1 }

define void @from_new_object() gc "statepoint-example" {
  %record = call ptr addrspace(1) @sidle_alloc(i64 1, i64 8)
  call void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) @pair, ptr addrspace(1) %record, i64 16, i1 false)
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) @numbers, ptr @template, i64 16, i1 false)
  call void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) @numbers, ptr addrspace(1) %record, i64 16, i1 false)  ;~ a reference is copied to where
  ret void
}

define void @from_argument(ptr addrspace(1) %record, ptr addrspace(1) %value) gc "statepoint-example" {
  %second = getelementptr i8, ptr addrspace(1) %record, i64 8
  store ptr addrspace(1) %value, ptr addrspace(1) %second
  call void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) @pair, ptr addrspace(1) %record, i64 8, i1 false)
  call void @llvm.memmove.p1.p1.i64(ptr addrspace(1) @pair, ptr addrspace(1) %record, i64 16, i1 false)  ;~ a reference is copied to where
  ret void
}

define void @from_bytes(ptr addrspace(1) %value) gc "statepoint-example" {
  %bytes = alloca [16 x i8], align 8
  store ptr addrspace(1) %value, ptr %bytes
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) @numbers, ptr %bytes, i64 16, i1 false)  ;~ a reference is copied to where
  ret void
}

; On the path of the copy, nothing shows that the object has a slot.
define void @either(ptr addrspace(1) %object, i1 %is_text) gc "statepoint-example" {
entry:
  br i1 %is_text, label %text, label %pair
text:
  call void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) @numbers, ptr addrspace(1) %object, i64 16, i1 false)
  ret void
pair:
  %first = load ptr addrspace(1), ptr addrspace(1) %object
  store ptr addrspace(1) %first, ptr addrspace(1) @pair
  ret void
}
