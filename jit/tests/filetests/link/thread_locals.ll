; `thread_local` globals have a segment of their own, whose relocations are to the image too.

@shared = global i64 0
@pointer = thread_local global ptr @shared
@cache = thread_local global ptr addrspace(1) null

; expect:
; data of 16 bytes, aligned to 4096
;   8 bytes stored
; thread-locals of 32 bytes, aligned to 8
;   8: relocation to data+8
;   24 bytes stored
;   root at 24
; @shared at 8
; code at 4096
