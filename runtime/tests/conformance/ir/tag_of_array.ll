; An array has no tag, so `sidle_tag` gives 0 whatever its length.
declare ptr addrspace(1) @sidle_alloc_refs(i64)
declare ptr addrspace(1) @sidle_alloc_bytes(i64)
declare ptr addrspace(1) @sidle_alloc_tagged(i64, i64, i64)
declare i64 @sidle_tag(ptr addrspace(1))
declare void @sidle_print_i64(i64)

define void @print_tag(ptr addrspace(1) %object) noinline gc "statepoint-example" {
  %tag = call i64 @sidle_tag(ptr addrspace(1) %object)
  call void @sidle_print_i64(i64 %tag)
  ret void
}

define i32 @main() gc "statepoint-example" {
  %references = call ptr addrspace(1) @sidle_alloc_refs(i64 3)
  call void @print_tag(ptr addrspace(1) %references)
  %bytes = call ptr addrspace(1) @sidle_alloc_bytes(i64 77)
  call void @print_tag(ptr addrspace(1) %bytes)
  %tagged = call ptr addrspace(1) @sidle_alloc_tagged(i64 768, i64 0, i64 8)
  call void @print_tag(ptr addrspace(1) %tagged)
  ret i32 0
}

;> 0
;> 0
;> 768
