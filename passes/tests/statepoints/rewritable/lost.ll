; LLVM's statepoint form has no place for some things, and none of them is dropped in silence.
declare void @work()
declare void @use(ptr addrspace(1))
declare i32 @count(ptr, ...)
declare void @log(ptr, ...)
declare i32 @printf(ptr, ...)
declare i32 @personality(...)

define void @resumes(ptr addrspace(1) %a) gc "statepoint-example" personality ptr @personality {
entry:
  invoke void @work() to label %done unwind label %failed
done:
  ret void
failed:
  %pad = landingpad { ptr, i32 } cleanup ; refused: landing pad's value
  call void @use(ptr addrspace(1) %a)
  resume { ptr, i32 } %pad
}

define void @relocates_nothing_there(ptr addrspace(1) %a) gc "statepoint-example" personality ptr @personality {
entry:
  invoke void @work() to label %done unwind label %failed
done:
  call void @use(ptr addrspace(1) %a)
  ret void
failed:
  %pad = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %pad
}

define void @variable_arguments(ptr %target) gc "statepoint-example" {
  %direct = call i32 (ptr, ...) @count(ptr null, i64 1) ; refused: variable arguments
  %indirect = call i32 (ptr, ...) %target(ptr null, i64 1) ; refused: variable arguments
  %leaf = call i32 (ptr, ...) @count(ptr null, i64 1) "gc-leaf-function"
  %library = call i32 (ptr, ...) @printf(ptr null, i64 1)
  call void (ptr, ...) @log(ptr null, i64 1)
  ret void
}
