; C gets a current pointer into the heap, though it is merged with another, made of an integer, or passed indirectly.
declare ptr addrspace(1) @sidle_alloc_bytes(i64)
declare ptr addrspace(1) @sidle_alloc_pinned(i64)
declare ptr @sidle_pinned_address(ptr addrspace(1))
declare void @sidle_keep_alive(ptr addrspace(1))
declare void @sidle_gc()
declare i32 @puts(ptr)
declare ptr @strchr(ptr, i32)
declare i32 @printf(ptr, ...)

@format = constant [6 x i8] c"[%s]\0A\00"
@functions = global [3 x ptr] [ptr @puts, ptr @printf, ptr @text]

define ptr addrspace(1) @text() noinline {
  %text = call ptr addrspace(1) @sidle_alloc_bytes(i64 8)
  store i32 u0x64636261, ptr addrspace(1) %text
  ret ptr addrspace(1) %text
}

define void @merged(ptr addrspace(1) %text, ptr %other, i1 %which) {
entry:
  %plain = addrspacecast ptr addrspace(1) %text to ptr
  %either = select i1 %which, ptr %plain, ptr %other
  br label %loop
loop:
  %cursor = phi ptr [ %either, %entry ], [ %next, %loop ]
  call void @sidle_gc()
  %found = call ptr @strchr(ptr %cursor, i32 98)
  call void @sidle_gc()
  call i32 @puts(ptr %found)
  %next = getelementptr i8, ptr %cursor, i64 1
  %is_done = icmp eq ptr %cursor, %found
  br i1 %is_done, label %done, label %loop
done:
  %absent = call ptr @strchr(ptr %either, i32 113)
  %is_absent = icmp eq ptr %absent, null
  br i1 %is_absent, label %right, label %wrong
wrong:
  call i32 @puts(ptr @format)
  br label %right
right:
  ret void
}

define void @through_integer(ptr addrspace(1) %text) noinline {
  %bits = ptrtoint ptr addrspace(1) %text to i64
  %plain = inttoptr i64 %bits to ptr
  call i32 @puts(ptr %plain)
  %new = call ptr addrspace(1) @sidle_alloc_bytes(i64 8)
  store i8 122, ptr addrspace(1) %new
  %number = ptrtoint ptr addrspace(1) %new to i64
  call i32 (ptr, ...) @printf(ptr @format, i64 %number)
  ret void
}

define void @indirect(ptr addrspace(1) %text) noinline {
  %second = getelementptr i8, ptr addrspace(1) %text, i64 1
  %plain = addrspacecast ptr addrspace(1) %second to ptr
  call void @sidle_gc()
  %puts = load ptr, ptr @functions
  call i32 %puts(ptr %plain)
  %third = getelementptr i8, ptr addrspace(1) %text, i64 2
  call i32 %puts(ptr addrspace(1) %third) "gc-leaf-function"
  %printf = load ptr, ptr getelementptr (ptr, ptr @functions, i64 1)
  call i32 (ptr, ...) %printf(ptr @format, ptr %plain)
  ret void
}

define i32 @main() {
  %text = call ptr addrspace(1) @text()
  %pinned = call ptr addrspace(1) @sidle_alloc_pinned(i64 16)
  %start = call ptr @sidle_pinned_address(ptr addrspace(1) %pinned)
  %other = getelementptr i8, ptr %start, i64 8
  store i32 u0x796278, ptr %other
  call void @merged(ptr addrspace(1) %text, ptr %other, i1 true)
  call void @merged(ptr addrspace(1) %text, ptr %other, i1 false)
  call void @sidle_keep_alive(ptr addrspace(1) %pinned)
  call void @through_integer(ptr addrspace(1) %text)
  call void @indirect(ptr addrspace(1) %text)
  ret i32 0
}

;> bcd
;> bcd
;> by
;> by
;> abcd
;> [z]
;> bcd
;> cd
;> [bcd]
