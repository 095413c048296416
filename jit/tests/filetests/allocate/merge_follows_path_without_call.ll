; At a merge, values stay where the path that made no call has them. Only the other path stores and loads.

declare void @sidle_gc()

define i64 @f(i64 %kept, i1 %rare) {
entry:
  br i1 %rare, label %call, label %join
call:
  call void @sidle_gc()
  br label %join
join:
  %next = add i64 %kept, 1
  ret i64 %next
}

; expect:
; f:
;   0000  add rsp, -8
;   0004  test rsi, rsi
;   0007  je .001a
;   000d  mov [rsp], rdi
;   0011  call @sidle_gc                           ; no safepoint
;   0016  mov rdi, [rsp]
;   001a  lea rax, [rdi+1]
;   001e  add rsp, 8
;   0022  ret
