; The prologue checks the stack only before a call with no poll ahead of it, or for a frame above 8 KiB.

declare void @sidle_poll()

define void @leaf() {
  ret void
}

define void @calls() {
  call void @leaf()
  ret void
}

define void @polls_first() {
  call void @sidle_poll()
  call void @leaf()
  ret void
}

define void @large() {
  %bytes = alloca [8200 x i8]
  store volatile i8 0, ptr %bytes
  ret void
}

; expect:
; leaf:
;   0000  ret
; calls:
;   0000  cmp rsp, [r15+0x38]
;   0004  jl .0010
;   000a  call @leaf                               ; no safepoint
;   000f  ret
;   0010  call <StackOverflow>                     ; no roots
;   0015  jmp .000a
; polls_first:
;   0000  cmp rsp, [r15+8]
;   0004  jb .0010
;   000a  call @leaf                               ; no safepoint
;   000f  ret
;   0010  call <Poll>                              ; no roots
;   0015  jmp .000a
; large:
;   0000  add rsp, -0x2008
;   0007  cmp rsp, [r15+0x38]
;   000b  jl .001d
;   0011  mov byte ptr [rsp], 0
;   0015  add rsp, 0x2008
;   001c  ret
;   001d  add rsp, 0x2008
;   0024  call <StackOverflow>                     ; no roots
;   0029  jmp .0011
