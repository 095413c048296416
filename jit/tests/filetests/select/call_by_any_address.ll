; An indirect call skips the C entry of a compiled function, and goes through an adapter to anything else.
define i64 @f(ptr %code, i64 %argument) gc "statepoint-example" {
  %result = musttail call i64 %code(ptr @f, i64 %argument)
  ret i64 %result
}

; expect:
; f:
;   0000  mov r13, rdi
;   0003  lea rdi, [&f]
;   000a  lea rcx, [r13+0x10]
;   000f  cmp dword ptr [r13], 0x53401f0f
;   0018  jne .0020
;   001e  jmp rcx
;   0020  lea rcx, [<ToC>]
;   0027  jmp .001e
