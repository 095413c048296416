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
;   000b  mov [rsp+8], rdi
;   0010  mov [rsp+0x10], rsi
;   0015  call @sidle_gc                           ; roots [rsp+0]
;   001a  mov r13, [rsp]
;   001e  mov qword ptr [r13], 0
;   0026  mov r13, [rsp+8]
;   002b  mov r12, [rsp+0x10]
;   0030  cmp r13, r12
;   0033  sete cl
;   0036  movzx eax, cl
;   003a  add rsp, 0x18
;   003e  ret
