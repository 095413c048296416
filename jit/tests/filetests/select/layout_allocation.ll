; Objects with a constant layout share a test for room, and what is stored at once is not zeroed, whatever the length.
; options: merge-allocations

declare ptr addrspace(1) @sidle_alloc_layout(ptr, i64)

@pair = constant [4 x i32] [i32 16, i32 0, i32 1, i32 8]
@vector = constant [4 x i32] [i32 8, i32 8, i32 1, i32 8]

define ptr addrspace(1) @fixed(i64 %number) gc "statepoint-example" {
  %inner = call ptr addrspace(1) @sidle_alloc_layout(ptr @pair, i64 0)
  store i64 %number, ptr addrspace(1) %inner
  %outer = call ptr addrspace(1) @sidle_alloc_layout(ptr @vector, i64 1)
  %slot = getelementptr i8, ptr addrspace(1) %outer, i64 8
  store ptr addrspace(1) %inner, ptr addrspace(1) %slot
  ret ptr addrspace(1) %outer
}

define ptr addrspace(1) @variable(i64 %length) gc "statepoint-example" {
  %vector = call ptr addrspace(1) @sidle_alloc_layout(ptr @vector, i64 %length)
  store i64 7, ptr addrspace(1) %vector
  ret ptr addrspace(1) %vector
}

; expect:
; fixed:
;   0000  lea rcx, [r14+0x30]
;   0004  cmp rcx, [r15]
;   0008  ja .004c
;   000e  mov qword ptr [r14], key(@pair)
;   0015  lea r13, [r14+8]
;   0019  add r14, 0x18
;   001d  mov qword ptr [r13+8], 0
;   0025  mov [r13], rdi
;   0029  mov qword ptr [r14], key(@vector)
;   0030  mov dword ptr [r14+4], 1
;   0038  lea rax, [r14+8]
;   003c  add r14, 0x18
;   0040  mov qword ptr [rax], 0
;   0047  mov [rax+8], r13
;   004b  ret
;   004c  mov ecx, 0x30
;   0052  call <Reserve>                           ; no roots
;   0057  mov rcx, r14
;   005a  add r14, -0x30
;   005e  jmp .000e
; variable:
;   0000  mov r13, rdi
;   0003  shl r13, 3
;   0007  add r13, 0x10
;   000b  cmp rdi, 0x1fe
;   0012  ja .0062
;   0018  lea rcx, [r14+r13]
;   001c  cmp rcx, [r15]
;   0020  ja .0062
;   0026  xorps xmm15, xmm15
;   002a  mov rcx, r13
;   002d  sub rcx, 0x18
;   0034  jb .0045
;   0036  movups [r14+rcx+8], xmm15
;   003f  sub rcx, 0x10
;   0043  jae .0036
;   0045  mov dword ptr [r14], key(@vector)
;   004c  mov [r14+4], edi
;   0050  lea rcx, [r14+8]
;   0054  add r14, r13
;   0057  mov rax, rcx
;   005a  mov qword ptr [rax], 7
;   0061  ret
;   0062  lea rcx, [@vector]
;   0069  mov [r15+0x1c0], rcx
;   0070  mov rcx, rdi
;   0073  call <AllocateLaidOut>                   ; no roots
;   0078  mov rax, rcx
;   007b  jmp .005a
