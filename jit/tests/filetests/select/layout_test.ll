; A test of an object's layout is a load and a compare. Any other value is first tested for lying in the heap.

declare ptr @sidle_layout(ptr addrspace(1))

@class = constant { i64, [3 x i32] } zeroinitializer

define i1 @object(ptr addrspace(1) %object) {
  store i64 0, ptr addrspace(1) %object
  %layout = call ptr @sidle_layout(ptr addrspace(1) %object)
  %is_class = icmp eq ptr %layout, getelementptr (i8, ptr @class, i64 8)
  ret i1 %is_class
}

define i64 @any(ptr addrspace(1) %value) {
entry:
  %bits = ptrtoint ptr addrspace(1) %value to i64
  %tag = and i64 %bits, 1
  %is_integer = icmp ne i64 %tag, 0
  br i1 %is_integer, label %integer, label %other
integer:
  ret i64 0
other:
  %layout = call ptr @sidle_layout(ptr addrspace(1) %value)
  %own = getelementptr i8, ptr %layout, i64 -8
  %word = load i64, ptr %own
  ret i64 %word
}

; expect:
; object:
;   0000  mov qword ptr [rdi], 0
;   0009  mov edi, [rdi-8]
;   000e  cmp edi, key(@class+8)
;   0015  sete cl
;   0018  movzx eax, cl
;   001c  ret
; any:
;   0000  test dil, 1
;   0004  je .000e
;   000a  xor eax, eax
;   000d  ret
;   000e  mov rcx, rdi
;   0011  sub rcx, [r15+0x80]
;   0018  ror rcx, 3
;   001c  cmp rcx, [r15+0x88]
;   0023  jae .005c
;   0029  mov edi, [rdi-8]
;   002e  movzx r13d, dil
;   0032  xor r12d, r12d
;   0035  cmp r13, 0x14
;   003c  cmovne rdi, r12
;   0040  shr rdi, 6
;   0044  mov r13, [r15+0x90]
;   004c  mov r13, [r13]
;   0051  mov r13, [r13+rdi*8]
;   0056  mov rax, [r13-8]
;   005b  ret
;   005c  mov rcx, rdi
;   005f  xor edi, edi
;   0062  test cl, 7
;   0065  jne .002e
;   006b  test rcx, rcx
;   006e  je .002e
;   0074  not rcx
;   0077  call <FindKey>
;   007c  mov rdi, rcx
;   007f  jmp .002e
