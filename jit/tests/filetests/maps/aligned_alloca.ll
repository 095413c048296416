; An alloca with more than a word's alignment has a table, since only the run shows where it starts.

declare void @sidle_gc()

define void @f() gc "statepoint-example" {
  %cell = alloca ptr addrspace(1), align 32
  call void @sidle_gc()
  ret void
}

; expect:
; f:
;   0000  add rsp, -0x20
;   0004  mov ecx, 4
;   0009  mov qword ptr [rsp+rcx*8-8], 0
;   0015  dec ecx
;   0017  jne .0009
;   0019  call @sidle_gc                           ; roots 1 in the alloca at [rsp+0]
;   001e  add rsp, 0x20
;   0022  ret
