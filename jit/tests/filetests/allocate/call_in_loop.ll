; What a call in a loop would store on each iteration is stored once, before the loop.

declare i64 @sidle_new_key()

define void @f(i64 %end) {
entry:
  br label %loop
loop:
  %key = call i64 @sidle_new_key()
  %again = icmp slt i64 %key, %end
  br i1 %again, label %loop, label %done
done:
  ret void
}

; expect:
; f:
;   0000  add rsp, -8
;   0004  mov [rsp], rdi
;   0008  nop [rax+rax]
;   0010  call @sidle_new_key                      ; no safepoint
;   0015  mov r13, [rsp]
;   0019  cmp rax, r13
;   001c  jl .0010
;   0022  add rsp, 8
;   0026  ret
