; With frame pointers, a function saves `rbp` below its return address and points `rbp` there.
; options: frame-pointers

define void @f() {
  %word = alloca i64
  store volatile i64 1, ptr %word
  ret void
}

; expect:
; f:
;   0000  push rbp
;   0001  mov rbp, rsp
;   0004  add rsp, -8
;   0008  mov qword ptr [rsp], 1
;   0010  leave
;   0011  ret
