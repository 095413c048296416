; C reads and writes the heap in place, through casts that LLVM has shared, hoisted and merged, and returns pointers into it.
declare ptr addrspace(1) @sidle_alloc_bytes(i64)
declare void @sidle_gc()
declare void @sidle_print_i64(i64)
declare ptr @strcpy(ptr, ptr)
declare ptr @strchr(ptr, i32)
declare i64 @strlen(ptr)
declare i64 @strnlen(ptr addrspace(1), i64)
declare i32 @sidle_personality(...)
declare ptr addrspace(1) @sidle_caught() local_unnamed_addr
declare i32 @printf(ptr, ...)

@words = constant [14 x i8] c"one two three\00"
@none = constant [5 x i8] c"none\00"
@quoted = constant [6 x i8] c"[%s]\0A\00"

define i32 @main() gc "statepoint-example" personality ptr @sidle_personality {
entry:
  %local = alloca ptr
  %text = call ptr addrspace(1) @sidle_alloc_bytes(i64 16)
  %plain = addrspacecast ptr addrspace(1) %text to ptr
  %copy = call ptr @strcpy(ptr %plain, ptr @words)
  store ptr %copy, ptr %local
  br label %search
search:
  %rest = phi ptr [ %plain, %entry ], [ %next, %found ]
  call void @sidle_gc()
  %blank = call ptr @strchr(ptr %rest, i32 32)
  %is_last = icmp eq ptr %blank, null
  %shown = select i1 %is_last, ptr @none, ptr %blank
  call void @sidle_gc()
  call i32 (ptr, ...) @printf(ptr @quoted, ptr %shown)
  br i1 %is_last, label %done, label %found
found:
  %to = ptrtoint ptr %blank to i64
  %from = ptrtoint ptr %plain to i64
  %index = sub i64 %to, %from
  call void @sidle_print_i64(i64 %index)
  %next = getelementptr i8, ptr %blank, i64 1
  br label %search
done:
  %again = load ptr, ptr %local
  %whole = call i64 @strlen(ptr %again)
  call void @sidle_print_i64(i64 %whole)
  %inside = getelementptr i8, ptr addrspace(1) %text, i64 8
  call void @sidle_gc()
  %part = call i64 @strnlen(ptr addrspace(1) %inside, i64 8)
  call void @sidle_print_i64(i64 %part)
  %first = load i8, ptr %plain  ; as LLVM writes a short `strcmp`
  %code = zext i8 %first to i64
  call void @sidle_print_i64(i64 %code)
  %letter = invoke ptr @strchr(ptr %plain, i32 119) to label %back unwind label %never
back:
  %reference = addrspacecast ptr %letter to ptr addrspace(1)
  call void @sidle_gc()
  %left = call i64 @strnlen(ptr addrspace(1) %reference, i64 9)
  call void @sidle_print_i64(i64 %left)
  ret i32 0
never:
  %pad = landingpad token cleanup
  %thrown = call ptr addrspace(1) @sidle_caught()
  ret i32 1
}

;> [ two three]
;> 3
;> [ three]
;> 7
;> [none]
;> 13
;> 5
;> 111
;> 8
