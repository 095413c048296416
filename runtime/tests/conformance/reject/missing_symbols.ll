; A name that nothing defines is reported with the nearest one of the module's, the runtime's or C's.
declare i32 @pritnf(ptr, ...)
declare i64 @strln(ptr)
declare void @sidle_print_64(i64)
declare ptr addrspace(1) @sidle_aloc(i64, i64)
declare void @cleanup_all()
declare void @in_no_library()
declare void @_ZN5shape4areaEv(ptr)
@stdot = external global ptr

define void @clean_up_all() {
  ret void
}

define i32 @main() {
  call i32 (ptr, ...) @pritnf(ptr null)  ;~ did you mean @printf?
  call i64 @strln(ptr null)  ;~ did you mean @strlen?
  call void @sidle_print_64(i64 1)  ;~ did you mean @sidle_print_i64?
  call ptr addrspace(1) @sidle_aloc(i64 0, i64 8)  ;~ did you mean @sidle_alloc?
  call void @cleanup_all()  ;~ did you mean @clean_up_all?
  call void @in_no_library()  ;~ `--link` the module or library
  call void @_ZN5shape4areaEv(ptr null)  ;~ libstdc++
  %stream = load ptr, ptr @stdot  ;~ did you mean @stdout?
  ret i32 0
}
