; An alloca with more than 64 references has a table, and a loop zeroes it.

declare void @sidle_gc()

define void @f() gc "statepoint-example" {
  %table = alloca [65 x ptr addrspace(1)]
  call void @sidle_gc()
  ret void
}

; expect:
; f:
;   0000  add rsp, -0x208
;   0007  mov ecx, 0x41
;   000c  mov qword ptr [rsp+rcx*8-8], 0
;   0018  dec ecx
;   001a  jne .000c
;   001c  call @sidle_gc                           ; roots 65 in the alloca at [rsp+0]
;   0021  add rsp, 0x208
;   0028  ret
