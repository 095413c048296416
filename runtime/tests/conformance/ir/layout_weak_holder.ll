; An object with a layout holds a weak reference in an untraced first word, beside a slot. It takes one word of header.
declare ptr addrspace(1) @sidle_alloc_layout(ptr, i64)
declare void @sidle_gc()
declare i64 @sidle_gc_live_bytes()
declare void @sidle_keep_alive(ptr addrspace(1))
declare void @sidle_weak_set(ptr addrspace(1), ptr addrspace(1))
declare ptr addrspace(1) @sidle_weak_get(ptr addrspace(1))
declare void @sidle_print_i64(i64)

define void @truth(i1 %holds) gc "statepoint-example" {
  %number = zext i1 %holds to i64
  call void @sidle_print_i64(i64 %number)
  ret void
}

@holder = constant [4 x i32] [i32 16, i32 0, i32 1, i32 8]

define i32 @main() gc "statepoint-example" {
  %holder = call ptr addrspace(1) @sidle_alloc_layout(ptr @holder, i64 0)
  %target = call ptr addrspace(1) @sidle_alloc_layout(ptr @holder, i64 0)
  %slot = getelementptr i8, ptr addrspace(1) %holder, i64 8
  store ptr addrspace(1) %target, ptr addrspace(1) %slot
  call void @sidle_weak_set(ptr addrspace(1) %holder, ptr addrspace(1) %target)
  call void @sidle_gc()
  %strong = load ptr addrspace(1), ptr addrspace(1) %slot
  %weak = call ptr addrspace(1) @sidle_weak_get(ptr addrspace(1) %holder)
  %is_held = icmp eq ptr addrspace(1) %weak, %strong
  call void @truth(i1 %is_held)
  store ptr addrspace(1) null, ptr addrspace(1) %slot
  call void @sidle_gc()
  %cleared = call ptr addrspace(1) @sidle_weak_get(ptr addrspace(1) %holder)
  %is_gone = icmp eq ptr addrspace(1) %cleared, null
  call void @truth(i1 %is_gone)
  %live = call i64 @sidle_gc_live_bytes()
  call void @sidle_print_i64(i64 %live)
  call void @sidle_keep_alive(ptr addrspace(1) %holder)
  ret i32 0
}

;> 1
;> 1
;> 24
