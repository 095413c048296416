; passes: dce
; The unused counter and small object go. The endless loop, the large allocation and the kept object stay.

declare ptr addrspace(1) @sidle_alloc(i64, i64)
declare ptr addrspace(1) @sidle_alloc_words(i64)
declare void @sidle_keep_alive(ptr addrspace(1))

define void @f(i64 %n) gc "statepoint-example" {
entry:
  %small = call ptr addrspace(1) @sidle_alloc(i64 1, i64 8)
  %large = call ptr addrspace(1) @sidle_alloc_words(i64 %n)
  %kept = call ptr addrspace(1) @sidle_alloc(i64 0, i64 8)
  call void @sidle_keep_alive(ptr addrspace(1) %kept)
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add i64 %i, 1
  br label %loop
}
