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
;   000c  jl .005d
;   0012  lea rdx, [rsi+rdx*8]
;   0016  mov [rsp], rsi
;   001a  mov [rsp+8], rdx
;   001f  mov r13, rdi
;   0022  lea rcx, [r13+0x10]
;   0027  cmp dword ptr [r13], 0x53401f0f
;   0030  jne .0068
;   0036  call rcx                                 ; roots [rsp+0], [rsp+8] (derived from [rsp+0]); unwinds to .003a
;   0038  leave
;   0039  ret
;   003a  lea rbp, [rsp+0x10]
;   003f  mov r13, [r15+0x81c0]
;   0046  mov r12, [rsp+8]
;   004b  mov qword ptr [r12], 1
;   0053  mov rdi, r13
;   0056  call @sidle_throw                        ; no safepoint
;   005b  ud2
;   005d  leave
;   005e  call <StackOverflow>                     ; no roots
;   0063  jmp .0012
;   0068  lea rcx, [<ToC>]
;   006f  jmp .0036
