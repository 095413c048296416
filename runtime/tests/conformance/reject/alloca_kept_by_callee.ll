; An alloca of references in a loop has one place, so no callee may keep its address or hand it back to be kept.
@last = global ptr null

define void @keep(ptr %cell) {
  %local = alloca ptr
  store ptr %cell, ptr %local
  %again = load ptr, ptr %local
  store ptr %again, ptr @last
  ret void
}

define void @pass_on(i64 %unused, ptr %cell) {
  call void @keep(ptr %cell)
  ret void
}

define ptr @same(ptr %cell) {
  ret ptr %cell
}

define void @clear(ptr %cell) {
  store ptr addrspace(1) null, ptr %cell
  ret void
}

define void @loops(i1 %again) {
entry:
  br label %loop
loop:
  %used = alloca ptr addrspace(1)
  call void @clear(ptr %used)
  %kept = alloca ptr addrspace(1)  ;~ here or by a callee
  call void @pass_on(i64 0, ptr %kept)
  %returned = alloca ptr addrspace(1)  ;~ here or by a callee
  %address = call ptr @same(ptr %returned)
  store ptr %address, ptr @last
  br i1 %again, label %loop, label %exit
exit:
  ret void
}
