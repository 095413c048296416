; Zeroes take no room in the artifact, however many there are.

@before = global i8 1
@zeroes = global [100000000 x i64] zeroinitializer
@after = global i8 2

; expect:
; data of 800000040 bytes, aligned to 4096
;   8: [1]
;   800000032: [2]
;   2 bytes stored
; @before at 8
; @zeroes at 24
; @after at 800000032
; code at 800002048
