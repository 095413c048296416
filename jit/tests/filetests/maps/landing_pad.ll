; options: frame-pointers
; An invoke is a call that falls through. Its one map serves both edges, and names the pad, which restores `rbp` and finds
; each value in its slot.
declare void @sidle_throw(ptr addrspace(1))
declare ptr addrspace(1) @sidle_caught()
declare i32 @sidle_personality(...)

define i64 @guarded(ptr %work, ptr addrspace(1) %row, i64 %index) gc "statepoint-example" personality ptr @sidle_personality {
  %field = getelementptr i64, ptr addrspace(1) %row, i64 %index
  %result = invoke i64 %work() to label %done unwind label %handler
done:
  ret i64 %result
handler:
  %pad = landingpad token cleanup
  %error = call ptr addrspace(1) @sidle_caught()
  store i64 1, ptr addrspace(1) %field
  call void @sidle_throw(ptr addrspace(1) %error) "gc-leaf-function"
  unreachable
}

; expect:
; guarded:
;   0000  push rbp
;   0001  mov rbp, rsp
;   0004  add rsp, -0x10
;   0008  cmp rsp, [r15+0x38]
;   000c  jl .004e
;   0012  lea rdx, [rsi+rdx*8]
;   0017  mov [rsp], rsi
;   001c  mov [rsp+8], rdx
;   0021  mov r13, rdi
;   0024  call r13                                 ; roots [rsp+0], [rsp+8] (derived from [rsp+0]); unwinds to .0029
;   0027  leave
;   0028  ret
;   0029  lea rbp, [rsp+0x10]
;   002e  mov r13, [r15+0x81a0]
;   0036  mov r12, [rsp+8]
;   003b  mov qword ptr [r12], 1
;   0044  mov rdi, r13
;   0047  call @sidle_throw                        ; no safepoint
;   004c  ud2
;   004e  leave
;   004f  call <StackOverflow>                     ; no roots
;   0054  jmp .0012
