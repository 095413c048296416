; A function that came with statepoints may compare unrelocated pointers, so the collector is given a copy.
; options: foreign-statepoints

declare void @sidle_gc()
declare token @llvm.experimental.gc.statepoint.p0(i64, i32, ptr, i32, i32, ...)
declare ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token, i32, i32)

define i1 @f(ptr addrspace(1) %a, ptr addrspace(1) %b) gc "statepoint-example" {
  %token = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(
      i64 0, i32 0, ptr elementtype(void ()) @sidle_gc, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %a) ]
  %moved = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %token, i32 0, i32 0)
  store i64 0, ptr addrspace(1) %moved
  %same = icmp eq ptr addrspace(1) %a, %b
  ret i1 %same
}

; expect:
; f:
;   0000  add rsp, -0x18
;   0004  mov r13, rdi
;   0007  mov [rsp], r13
;   000c  mov [rsp+8], rdi
;   0011  mov [rsp+0x10], rsi
;   0016  call @sidle_gc                           ; roots [rsp+0]
;   001b  mov r13, [rsp]
;   0020  mov qword ptr [r13], 0
;   0029  mov r13, [rsp+8]
;   002e  mov r12, [rsp+0x10]
;   0033  cmp r13, r12
;   0036  sete cl
;   0039  movzx eax, cl
;   003d  add rsp, 0x18
;   0041  ret
