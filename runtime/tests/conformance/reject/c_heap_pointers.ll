; A plain pointer into the heap is for calls of C. Any use that could outlive its object's place is refused.
declare void @sidle_gc()
declare i64 @strlen(ptr)
declare ptr @strchr(ptr, i32)
declare ptr addrspace(1) @memchr(ptr addrspace(1), i32, i64)
declare i32 @puts(ptr)
@kept = global ptr null

define void @stored(ptr addrspace(1) %text) {
  %legal = addrspacecast ptr addrspace(1) %text to ptr
  call i64 @strlen(ptr %legal)
  %plain = addrspacecast ptr addrspace(1) %text to ptr  ;~ on line 13 the plain pointer goes elsewhere
  store ptr %plain, ptr @kept
  ret void
}

define i8 @read_later(ptr addrspace(1) %text) {
  %plain = addrspacecast ptr addrspace(1) %text to ptr  ;~ is used after a safepoint
  call void @sidle_gc()
  %second = getelementptr i8, ptr %plain, i64 1
  %byte = load i8, ptr %second
  ret i8 %byte
}

define ptr @found(ptr addrspace(1) %text) {
  %plain = addrspacecast ptr addrspace(1) %text to ptr  ;~ on line 28
  %found = call ptr @strchr(ptr %plain, i32 97)
  ret ptr %found
}

define ptr addrspace(1) @found_as_reference(ptr addrspace(1) %text) {
  %found = call ptr addrspace(1) @memchr(ptr addrspace(1) %text, i32 97, i64 8)
  ret ptr addrspace(1) %found  ;~ is returned, where only the base
}

define void @merged(ptr addrspace(1) %text, ptr %other, i1 %which) {
  %plain = addrspacecast ptr addrspace(1) %text to ptr  ;~ though it is merged with a pointer from elsewhere
  %either = select i1 %which, ptr %plain, ptr %other
  call i64 @strlen(ptr %either)
  store ptr addrspace(1) %text, ptr %either
  ret void
}

define void @leaf(ptr %text) "gc-leaf-function" {
  call i64 @strlen(ptr %text)
  call i32 @puts(ptr %text)  ;~ reaches a safepoint
  ret void
}
