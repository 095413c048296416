; Safepoints share equal maps, and each has a watermark stub of its own.

declare void @sidle_gc()

define ptr addrspace(1) @f(ptr addrspace(1) %kept) gc "statepoint-example" {
  call void @sidle_gc()
  call void @sidle_gc()
  call void @sidle_gc()
  ret ptr addrspace(1) %kept
}

; expect:
; code at 0
;   the stub of @sidle_gc imports Builtin("sidle_gc")
;   safepoint at @f+0xd has map 0; its watermark stub jumps to @f+0xd
;   safepoint at @f+0x12 has map 0; its watermark stub jumps to @f+0x12
;   safepoint at @f+0x17 has map 0; its watermark stub jumps to @f+0x17
;   map 0: roots [rsp+0]
