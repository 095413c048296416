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
;   000c  mov qword ptr [rsp+0x10], 0
;   0015  call @sidle_gc                           ; roots [rsp+0], [rsp+16]
;   001a  cmp rsp, [r15+8]
;   001e  jb .0029
;   0024  add rsp, 0x18
;   0028  ret
;   0029  call <Poll>                              ; roots [rsp+0], [rsp+16]
;   002e  jmp .0024
