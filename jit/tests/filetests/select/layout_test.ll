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
;   0007  mov edi, [rdi-8]
;   000a  cmp edi, key(@class+8)
;   0011  sete cl
;   0014  movzx eax, cl
;   0018  ret
; any:
;   0000  test dil, 1
;   0004  je .000e
;   000a  xor eax, eax
;   000d  ret
;   000e  mov rcx, rdi
;   0011  sub rcx, [r15+0x88]
;   0018  ror rcx, 3
;   001c  cmp rcx, [r15+0x90]
;   0023  jae .0054
;   0029  mov edi, [rdi-8]
;   002c  movzx r13d, dil
;   0030  xor r12d, r12d
;   0033  cmp r13, 0x14
;   0037  cmovne rdi, r12
;   003b  shr rdi, 6
;   003f  mov r13, [r15+0x98]
;   0046  mov r13, [r13]
;   004a  mov r13, [r13+rdi*8]
;   004f  mov rax, [r13-8]
;   0053  ret
;   0054  mov rcx, rdi
;   0057  xor edi, edi
;   005a  test cl, 7
;   005d  jne .002c
;   0063  test rcx, rcx
;   0066  je .002c
;   006c  not rcx
;   006f  call <FindKey>
;   0074  mov rdi, rcx
;   0077  jmp .002c
