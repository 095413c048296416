; The image is aligned as its most aligned part asks.

@aligned = global i8 1, align 8192

; expect:
; data of 8200 bytes, aligned to 8192
;   8192: [1]
;   1 bytes stored
; @aligned at 8192
; code at 16384
