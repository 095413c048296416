; A list is reachable only from a global, another global aliases its tail and a third stays null.
; Globals must be updated in place, and a store through a pointer to one is not a heap store.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_gc()
declare void @sidle_print_i64(i64)
@head = global ptr addrspace(1) null
@tail = internal global ptr addrspace(1) null
@unused = global ptr addrspace(1) null
@pushes = global i64 0

define void @push(ptr %root, i64 %v) gc "statepoint-example" {
entry:
  %node = call ptr addrspace(1) @sidle_alloc(i64 1, i64 8)
  %old = load ptr addrspace(1), ptr %root
  store ptr addrspace(1) %old, ptr addrspace(1) %node
  %payload = getelementptr i8, ptr addrspace(1) %node, i64 8
  store i64 %v, ptr addrspace(1) %payload
  store ptr addrspace(1) %node, ptr %root
  %n = load i64, ptr @pushes
  %n1 = add i64 %n, 1
  store i64 %n1, ptr @pushes
  ret void
}

define i32 @main() gc "statepoint-example" {
entry:
  call void @push(ptr @head, i64 7)
  %first = load ptr addrspace(1), ptr @head
  store ptr addrspace(1) %first, ptr @tail
  call void @push(ptr @head, i64 8)
  call void @sidle_gc()
  call void @push(ptr @head, i64 9)
  %t = load ptr addrspace(1), ptr @tail
  %t8 = getelementptr i8, ptr addrspace(1) %t, i64 8
  store i64 70, ptr addrspace(1) %t8
  call void @sidle_gc()
  %h = load ptr addrspace(1), ptr @head
  br label %walk
walk:
  %node = phi ptr addrspace(1) [ %h, %entry ], [ %link, %walk ]
  %payload = getelementptr i8, ptr addrspace(1) %node, i64 8
  %val1 = load i64, ptr addrspace(1) %payload
  call void @sidle_print_i64(i64 %val1)
  %link = load ptr addrspace(1), ptr addrspace(1) %node
  %more = icmp ne ptr addrspace(1) %link, null
  br i1 %more, label %walk, label %exit
exit:
  %u = load ptr addrspace(1), ptr @unused
  %empty = icmp eq ptr addrspace(1) %u, null
  %empty.int = zext i1 %empty to i64
  call void @sidle_print_i64(i64 %empty.int)
  %n = load i64, ptr @pushes
  call void @sidle_print_i64(i64 %n)
  ret i32 0
}

;> 9
;> 8
;> 70
;> 1
;> 3
