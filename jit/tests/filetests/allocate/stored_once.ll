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
;   0008  call @sidle_print_i64                    ; no safepoint
;   000d  mov rdi, [rsp]
;   0011  call @sidle_print_i64                    ; no safepoint
;   0016  mov rax, [rsp]
;   001a  add rsp, 8
;   001e  ret
