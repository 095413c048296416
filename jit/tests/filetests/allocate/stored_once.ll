; A value that is in its slot is not stored again for a later call.

declare void @sidle_print_i64(i64)

define i64 @f(i64 %kept) {
  call void @sidle_print_i64(i64 %kept)
  call void @sidle_print_i64(i64 %kept)
  ret i64 %kept
}

; expect:
; f:
;   0000  add rsp, -8
;   0004  mov [rsp], rdi
;   0009  call @sidle_print_i64                    ; no safepoint
;   000e  mov rdi, [rsp]
;   0013  call @sidle_print_i64                    ; no safepoint
;   0018  mov rax, [rsp]
;   001d  add rsp, 8
;   0021  ret
