; Pointers made before a safepoint are compared with ones loaded or derived after it.
; Comparing an old copy with a new one gives the wrong answer without touching memory.
declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare void @sidle_gc()
declare void @sidle_print_i64(i64)

define i32 @main() gc "statepoint-example" {
entry:
  %a = call ptr addrspace(1) @sidle_alloc(i64 0, i64 32)
  %b = call ptr addrspace(1) @sidle_alloc(i64 0, i64 32)
  %holder = call ptr addrspace(1) @sidle_alloc(i64 1, i64 0)
  store ptr addrspace(1) %a, ptr addrspace(1) %holder
  %a8 = getelementptr i8, ptr addrspace(1) %a, i64 8
  %early = icmp eq ptr addrspace(1) %a, %b
  call void @sidle_gc()
  %again = load ptr addrspace(1), ptr addrspace(1) %holder
  %same = icmp eq ptr addrspace(1) %a, %again
  br i1 %same, label %ok, label %bad
ok:
  call void @sidle_gc()
  %late8 = getelementptr i8, ptr addrspace(1) %again, i64 8
  %late24 = getelementptr i8, ptr addrspace(1) %again, i64 24
  %eq = icmp eq ptr addrspace(1) %a8, %late8
  %lt = icmp ult ptr addrspace(1) %a8, %late24
  %ge = icmp uge ptr addrspace(1) %again, %a8
  %distinct = icmp ne ptr addrspace(1) %b, %again
  %nonnull = icmp ne ptr addrspace(1) %b, null
  %early.int = zext i1 %early to i64
  call void @sidle_print_i64(i64 %early.int)
  %eq.int = zext i1 %eq to i64
  call void @sidle_print_i64(i64 %eq.int)
  %lt.int = zext i1 %lt to i64
  call void @sidle_print_i64(i64 %lt.int)
  %ge.int = zext i1 %ge to i64
  call void @sidle_print_i64(i64 %ge.int)
  %distinct.int = zext i1 %distinct to i64
  call void @sidle_print_i64(i64 %distinct.int)
  %nonnull.int = zext i1 %nonnull to i64
  call void @sidle_print_i64(i64 %nonnull.int)
  %sunk = icmp eq ptr addrspace(1) %late8, %a8
  call void @sidle_gc()
  %third = load ptr addrspace(1), ptr addrspace(1) %holder
  %still = icmp eq ptr addrspace(1) %third, %a
  %both = and i1 %sunk, %still
  %both.int = zext i1 %both to i64
  call void @sidle_print_i64(i64 %both.int)
  ret i32 0
bad:
  call void @sidle_print_i64(i64 -1)
  ret i32 1
}

;> 0
;> 1
;> 1
;> 0
;> 1
;> 1
;> 1
