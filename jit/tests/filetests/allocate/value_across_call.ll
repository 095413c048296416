; No register survives a call: a live value is stored before it, and loaded when it is next used.

declare i64 @sidle_new_key()

define i64 @f(i64 %kept) {
  %key = call i64 @sidle_new_key()
  %sum = add i64 %key, %kept
  ret i64 %sum
}

; expect:
; f:
;   0000  add rsp, -8
;   0004  mov [rsp], rdi
;   0008  call @sidle_new_key                      ; no safepoint
;   000d  mov r13, [rsp]
;   0011  add rax, r13
;   0014  add rsp, 8
;   0018  ret
