; An object's address may not wait out the program's own safepoint, whichever way it comes back.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_gc()
declare void @sidle_print(ptr addrspace(1))
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
@saved = global [2 x i64] zeroinitializer
@root = global ptr addrspace(1) null

define i64 @from_null() {
  %object = call ptr addrspace(1) @sidle_alloc(i64 0, i64 16)
  %bits = ptrtoint ptr addrspace(1) %object to i64
  call void @sidle_gc()
  %back = getelementptr i8, ptr addrspace(1) null, i64 %bits  ;~ from before a safepoint
  %second = getelementptr i8, ptr addrspace(1) %back, i64 8
  %field = load i64, ptr addrspace(1) %second
  ret i64 %field
}

define ptr addrspace(1) @immediate_from_null(ptr addrspace(1) %number) {
  %bits = ptrtoint ptr addrspace(1) %number to i64
  call void @sidle_gc()
  %same = getelementptr i8, ptr addrspace(1) null, i64 %bits
  %next = getelementptr i8, ptr addrspace(1) %same, i64 2
  ret ptr addrspace(1) %next
}

define void @through_global() {
  store i64 0, ptr @saved
  %object = call ptr addrspace(1) @sidle_alloc(i64 1, i64 0)
  %bits = ptrtoint ptr addrspace(1) %object to i64
  store i64 %bits, ptr @saved
  call void @sidle_gc()
  %old = load i64, ptr @saved
  %back = inttoptr i64 %old to ptr addrspace(1)  ;~ waited in memory
  call void @sidle_print(ptr addrspace(1) %back)
  %plain = inttoptr i64 %old to ptr  ;~ waited in memory
  store i8 1, ptr %plain
  ret void
}

define void @through_root() {
  %object = call ptr addrspace(1) @sidle_alloc(i64 1, i64 0)
  %bits = ptrtoint ptr addrspace(1) %object to i64
  store i64 %bits, ptr @root
  call void @sidle_gc()
  %current = load i64, ptr @root
  %back = inttoptr i64 %current to ptr addrspace(1)
  call void @sidle_print(ptr addrspace(1) %back)
  ret void
}

define i8 @parameter(ptr addrspace(1) %object) {
  %bits = ptrtoint ptr addrspace(1) %object to i64
  %early = inttoptr i64 %bits to ptr
  call void @sidle_gc()
  call void @llvm.memset.p0.i64(ptr %early, i8 0, i64 8, i1 false)  ;~ from before a safepoint
  %late = inttoptr i64 %bits to ptr
  %fourth = getelementptr i8, ptr %late, i64 3
  %byte = load i8, ptr %fourth  ;~ from before a safepoint
  ret i8 %byte
}

define i8 @tested(ptr addrspace(1) %value) {
  %bits = ptrtoint ptr addrspace(1) %value to i64
  call void @sidle_gc()
  %is_number = trunc i64 %bits to i1
  br i1 %is_number, label %number, label %object
number:
  ret i8 0
object:
  %plain = inttoptr i64 %bits to ptr
  %byte = load i8, ptr %plain
  ret i8 %byte
}

define i8 @foreign_pointer_under_tag(ptr addrspace(1) %value) {
  %bits = ptrtoint ptr addrspace(1) %value to i64
  call void @sidle_gc()
  %untagged = sub i64 %bits, 1
  %plain = inttoptr i64 %untagged to ptr
  %byte = load i8, ptr %plain
  ret i8 %byte
}
