; Only a collected pointer can be relocated, as LLVM's verifier insists.
declare void @sidle_gc()

@status = global i32 0

define i32 @read_across(ptr %plain) gc "statepoint-example" {
  %token = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @sidle_gc, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr %plain) ]
  %plain.moved = call ptr @llvm.experimental.gc.relocate.p0(token %token, i32 0, i32 0)  ;~ only a collected pointer, `ptr addrspace(1)`, can be relocated
  %value = load i32, ptr %plain.moved
  ret i32 %value
}

define i32 @main() gc "statepoint-example" {
  %status = call i32 @read_across(ptr @status)
  ret i32 %status
}
