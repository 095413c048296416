; The references in an alloca are zeroed on entry and are in every map. Its other words are neither.

declare void @sidle_poll()
declare void @sidle_gc()

define void @f() gc "statepoint-example" {
  %record = alloca { ptr addrspace(1), i64, ptr addrspace(1) }
  call void @sidle_gc()
  call void @sidle_poll()
  ret void
}

; expect:
; f:
;   0000  add rsp, -0x18
;   0004  mov qword ptr [rsp], 0
;   000d  mov qword ptr [rsp+0x10], 0
;   0016  call @sidle_gc                           ; roots [rsp+0], [rsp+16]
;   001b  cmp rsp, [r15+8]
;   001f  jb .002a
;   0025  add rsp, 0x18
;   0029  ret
;   002a  call <Poll>                              ; roots [rsp+0], [rsp+16]
;   002f  jmp .0025
