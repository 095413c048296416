; The references in globals that may change are roots. Those in constants are not.

@record = global { i64, ptr addrspace(1) } zeroinitializer
@fixed = constant ptr addrspace(1) null

; expect:
; data of 40 bytes, aligned to 4096
;   8 bytes stored
;   root at 16
; @record at 8
; @fixed at 32
; code at 4096
