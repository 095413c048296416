; An address in a global is an offset into the image, with a relocation.

@pair = global [2 x i64] [i64 1, i64 2]
@second = global ptr getelementptr (i8, ptr @pair, i64 8)
@callee = global ptr @f

define void @f() {
  ret void
}

; expect:
; data of 56 bytes, aligned to 4096
;   8: [1, 0, 0, 0, 0, 0, 0, 0]
;   16: [2, 0, 0, 0, 0, 0, 0, 0]
;   32: relocation to data+16
;   48: relocation to the C entry of @f
;   48 bytes stored
; @pair at 8
; @second at 32
; @callee at 48
; code at 4096
