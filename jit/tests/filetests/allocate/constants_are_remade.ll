; A constant is made again at each use, and takes no slot.

declare void @sidle_print_i64(i64)

define void @f() {
  call void @sidle_print_i64(i64 123456789012)
  call void @sidle_print_i64(i64 123456789012)
  ret void
}

; expect:
; f:
;   0000  mov rdi, 0x1cbe991a14
;   000a  call @sidle_print_i64                    ; no safepoint
;   000f  mov rdi, 0x1cbe991a14
;   0019  call @sidle_print_i64                    ; no safepoint
;   001e  ret
