; passes: dse
@shared = global ptr addrspace(1) null

declare ptr addrspace(1) @sidle_alloc(i64, i64)

; The store of 1 is overwritten on both paths. That of 2 may be read through %q.
define i64 @overwritten(ptr %p, ptr %q, i1 %c) {
entry:
  store i64 1, ptr %p
  br i1 %c, label %left, label %right
left:
  store i64 2, ptr %p
  %seen = load i64, ptr %q
  store i64 3, ptr %p
  ret i64 %seen
right:
  store i64 4, ptr %p
  ret i64 0
}

; Another thread may find the object between the two stores, and must not find null in it.
define void @published(ptr addrspace(1) %first, ptr addrspace(1) %second) gc "statepoint-example" {
  %new = call ptr addrspace(1) @sidle_alloc(i64 1, i64 0)
  store ptr addrspace(1) %first, ptr addrspace(1) %new
  store ptr addrspace(1) %new, ptr @shared
  store ptr addrspace(1) %second, ptr addrspace(1) %new
  ret void
}
