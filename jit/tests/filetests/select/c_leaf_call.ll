; A leaf call of C needs no stub, and a number stays in a register that C preserves.
declare i64 @c_step(i64, i8 signext) "gc-leaf-function"

define i64 @f(i64 %kept, i8 %narrow) gc "statepoint-example" {
  %result = call i64 @c_step(i64 %kept, i8 signext %narrow)
  %sum = add i64 %result, %kept
  ret i64 %sum
}

; expect:
; f:
;   0000  movsx rsi, sil
;   0004  mov r13, rdi
;   0007  lea rcx, [.002d]
;   000e  mov [rsp-8], rcx
;   0013  lea rbx, [rsp-7]
;   0018  mov [r15+0x40], rbx
;   001c  mov [r15+0x30], r14
;   0020  mov rsp, [r15+0x48]
;   0024  xor eax, eax
;   0027  call qword ptr [@c_step]                 ; no safepoint
;   002d  lea rsp, [rbx+7]
;   0031  add rax, r13
;   0034  ret
