; A loop's header loads what the loop uses, so a call before the loop puts no load in it.

declare void @sidle_gc()

define i64 @f(i64 %step, i64 %end) {
entry:
  call void @sidle_gc()
  br label %loop
loop:
  %count = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add i64 %count, %step
  %again = icmp slt i64 %next, %end
  br i1 %again, label %loop, label %done
done:
  ret i64 %next
}

; expect:
; f:
;   0000  add rsp, -0x10
;   0004  mov [rsp], rdi
;   0008  mov [rsp+8], rsi
;   000d  call @sidle_gc                           ; no safepoint
;   0012  xor r11d, r11d
;   0015  mov r13, [rsp]
;   0019  mov r12, [rsp+8]
;   001e  xchg ax, ax
;   0020  add r11, r13
;   0023  cmp r11, r12
;   0026  jl .0020
;   002c  mov rax, r11
;   002f  add rsp, 0x10
;   0033  ret
