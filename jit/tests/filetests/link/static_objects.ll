; A static object has a header in the word before it.

@text = addrspace(1) constant [2 x i8] c"hi"
@holder = addrspace(1) global { i64, i64 } zeroinitializer

; expect:
; data of 40 bytes, aligned to 4096
;   0: [6, 0, 0, 0, 2, 0, 0, 0]
;   8: [104, 105, 0, 0, 0, 0, 0, 0]
;   24 bytes stored
; @text at 8
; @holder at 24
; StaticObject { offset: 8, bytes: 2, is_byte_array: true, can_hold_weakly: false, laid_out_bytes: None }
; StaticObject { offset: 24, bytes: 16, is_byte_array: false, can_hold_weakly: true, laid_out_bytes: None }
; code at 4096
