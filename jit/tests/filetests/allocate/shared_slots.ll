; Values that are never live together share a spill slot.

declare void @sidle_gc()
declare void @sidle_print_i64(i64)
declare i64 @sidle_new_key()

define void @f() {
  %first = call i64 @sidle_new_key()
  call void @sidle_gc()
  call void @sidle_print_i64(i64 %first)
  %second = call i64 @sidle_new_key()
  call void @sidle_gc()
  call void @sidle_print_i64(i64 %second)
  ret void
}

; expect:
; f:
;   0000  add rsp, -8
;   0004  call @sidle_new_key                      ; no safepoint
;   0009  mov [rsp], rax
;   000d  call @sidle_gc                           ; no safepoint
;   0012  mov rdi, [rsp]
;   0016  call @sidle_print_i64                    ; no safepoint
;   001b  call @sidle_new_key                      ; no safepoint
;   0020  mov [rsp], rax
;   0024  call @sidle_gc                           ; no safepoint
;   0029  mov rdi, [rsp]
;   002d  call @sidle_print_i64                    ; no safepoint
;   0032  add rsp, 8
;   0036  ret
