# The ways into LLVM's code and out of it. They do what the JIT's stubs do, in C's convention.
# r15 is the thread context and r14 the cursor. While the runtime or C runs, exit_stack says where the return address is.

# It ends the stub before it. The first is started by hand, and the module ends the last.
.macro stub name
    .cfi_endproc
    first_stub \name
.endm
.macro first_stub name
    .p2align 4
    .type \name, @function
\name:
    .cfi_startproc
.endm

# A debugger is told of each call whose callee runs on another stack than its caller.
.macro call_across target
    call *\target
sidle.switch.\@:
.endm

# No exception of C++ or Rust may pass this frame.
.macro leave_native_stack
    .cfi_undefined %rip
    push %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset %rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    .set .Lat, -16
    .irp register, rbx, r12, r13, r14, r15
        push %\register
        .set .Lat, .Lat - 8
        .cfi_offset %\register, .Lat
    .endr
    mov %rdi, %r15
    pushq .Lhost_stack(%r15)
    mov %rsp, .Lhost_stack(%r15)
    mov .Lcursor(%r15), %r14
    mov %rdx, %rsp
    and $-16, %rsp
.endm

.macro call_and_leave
    call_across %rax
    mov %rax, .Lsaved_registers(%r15)
    mov %r14, .Lcursor(%r15)
    jmp sidle.unwind
.endm

# The runtime leaves one word below the return address alone.
.macro leave_compiled_stack link, to
    mov \link, .Lexit_stack(%r15)
    mov %r14, .Lcursor(%r15)
    push %rbx
    .cfi_def_cfa_offset 16
    .cfi_offset %rbx, -16
    mov %rsp, %rbx
    .cfi_def_cfa_register %rbx
    mov \to(%r15), %rsp
.endm

.macro return_to_compiled_code
    mov .Lcursor(%r15), %r14
    mov %rbx, %rsp
    pop %rbx
    .cfi_def_cfa %rsp, 8
    ret
.endm

.macro unwind_if_asked
    cmpq $0, .Lunwinding(%r15)
    jne sidle.unwind
.endm

# All that C does not preserve, but r11. It starts as the ABI's register save area does.
.macro each_register transfer
    .set .Lat, 0
    .irp register, rdi, rsi, rdx, rcx, r8, r9
        \transfer mov, \register
        .set .Lat, .Lat + 8
    .endr
    .irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
        \transfer movups, xmm\number
        .set .Lat, .Lat + 16
    .endr
    .irp register, rax, r10
        \transfer mov, \register
        .set .Lat, .Lat + 8
    .endr
.endm
.macro spill move, register
    \move %\register, .Lat(%rsp)
.endm
.macro reload move, register
    \move .Lat(%rsp), %\register
.endm

.macro cross is_outside
    movb $\is_outside, .Lis_outside(%r15)
    cmpb $0, .Lcrosses_slowly(%r15)
    je 1f
    call sidle.cross
1:
.endm

.text
# (context, function, stack_top). The runtime calls only functions of at most two integers, which give at most one.
first_stub sidle.enter
    leave_native_stack
    mov %rsi, %rax
    mov .Lsaved_registers + 8 * 7(%r15), %rdi
    mov .Lsaved_registers + 8 * 6(%r15), %rsi
    call_and_leave

stub sidle.unwind
    .cfi_undefined %rip
    mov .Lhost_stack(%r15), %rsp
    popq .Lhost_stack(%r15)
    .irp register, r15, r14, r13, r12, rbx, rbp
        pop %\register
    .endr
    ret

# Calls r11 with the context before the integer arguments.
stub sidle.call_runtime
    leave_compiled_stack %rsp, .Lhost_stack
    mov %rcx, %r8
    mov %rdx, %rcx
    mov %rsi, %rdx
    mov %rdi, %rsi
    mov %r15, %rdi
    call_across %r11
    unwind_if_asked
    return_to_compiled_code

# The same for two arguments. It changes only r11, and leaves the result in the context.
stub sidle.slow_path
    leave_compiled_stack %rsp, .Lhost_stack
    sub $.Lspilled_bytes, %rsp
    each_register spill
    mov %rsi, %rdx
    mov %rdi, %rsi
    mov %r15, %rdi
    call_across %r11
    unwind_if_asked
    mov %rax, .Lsaved_registers(%r15)
    each_register reload
    return_to_compiled_code

# The unwinder, which is in r11, replaces each register that a frame on the way has saved.
stub sidle.throw
    mov %rdi, .Lthrown(%r15)
    mov %rbx, .Lsaved_registers + 8 * 3(%r15)
    mov %rbp, .Lsaved_registers + 8 * 5(%r15)
    mov %r12, .Lsaved_registers + 8 * 12(%r15)
    mov %r13, .Lsaved_registers + 8 * 13(%r15)
    leave_compiled_stack %rsp, .Lhost_stack
    mov %r15, %rdi
    call_across %r11
    unwind_if_asked
    mov .Lsaved_registers + 8 * 3(%r15), %rbx
    mov .Lsaved_registers + 8 * 5(%r15), %rbp
    mov .Lsaved_registers + 8 * 12(%r15), %r12
    mov .Lsaved_registers + 8 * 13(%r15), %r13
    mov %rdx, %rsp
    jmp *%rax

# Puts in eax the key that the name in r11 has in the index of layouts, or 0. It changes r10.
stub sidle.find_key
    mov .Llayouts(%r15), %r10
    mov .Lindex(%r10), %r10
    movabs $.Lmultiplier, %rax
    imul %r11, %rax
    shr $32, %rax
1:  and (%r10), %rax
    add $16, %rax
    # A free pair's key may be set at any moment, so its name is looked at first.
    cmpq $0, (%r10, %rax)
    je 2f
    cmp (%r10, %rax), %r11
    jne 1b
    mov 8(%r10, %rax), %rax
    ret
2:  xor %eax, %eax
    ret

.if .Lmeets_c
# Calls r10, with the stack pointer that is in the context.
stub sidle.call_c
    leave_compiled_stack %rsp, .Lc_stack
    mov $8, %eax
    cross 1
    call_across %r10
    cross 0
    return_to_compiled_code

stub sidle.call_c_leaf
    lea .Lleaf_tag(%rsp), %rax
    leave_compiled_stack %rax, .Lc_stack
    mov $8, %eax
    call_across %r10
    return_to_compiled_code

# The slow path of a crossing, which keeps C's arguments and results.
stub sidle.cross
    sub $.Lspilled_bytes + 8, %rsp
    .cfi_def_cfa_offset .Lspilled_bytes + 16
    each_register spill
    mov %r15, %rdi
    call *sidle.table + .Lcross(%rip)
    unwind_if_asked
    each_register reload
    add $.Lspilled_bytes + 8, %rsp
    .cfi_def_cfa_offset 8
    ret

# Where every call from C leads, with the function in r11 and the way into it in r10.
stub sidle.call_back
    sub $.Lspilled_bytes + 8, %rsp
    .cfi_def_cfa_offset .Lspilled_bytes + 16
    each_register spill
    mov %rsp, %rdi
    mov %r11, %rsi
    mov %r10, %rdx
    call *sidle.table + .Lcall_back(%rip)
    mov (%rsp), %rax
    mov 8(%rsp), %rdx
    movups 48(%rsp), %xmm0
    movups 64(%rsp), %xmm1
    add $.Lspilled_bytes + 8, %rsp
    .cfi_def_cfa_offset 8
    ret

# (context, function, stack_top, save_area): calls rax with the save area and the function.
stub sidle.way_in
    leave_native_stack
    mov %rcx, %rdi
    call_and_leave
.endif
