/* dlopen and dlmopen take the run path and $ORIGIN of the object that their return address lies in.
 * So these only show the arguments to NAME_route, and jump to the function that it returns. */
    .text
    .macro entry name
    .globl \name
    .type \name, %function
    .balign 16
\name:
    .cfi_startproc
#if defined(__x86_64__)
    endbr64
    sub $24, %rsp
    .cfi_adjust_cfa_offset 24
    mov %rdi, (%rsp)
    mov %rsi, 8(%rsp)
    mov %rdx, 16(%rsp)
    call \name\()_route
    mov (%rsp), %rdi
    mov 8(%rsp), %rsi
    mov 16(%rsp), %rdx
    add $24, %rsp
    .cfi_adjust_cfa_offset -24
    jmp *%rax
#elif defined(__aarch64__)
    hint #34 /* bti c */
    stp x29, x30, [sp, #-48]!
    .cfi_def_cfa_offset 48
    .cfi_offset x29, -48
    .cfi_offset x30, -40
    mov x29, sp
    stp x0, x1, [sp, #16]
    str x2, [sp, #32]
    bl \name\()_route
    mov x16, x0
    ldp x0, x1, [sp, #16]
    ldr x2, [sp, #32]
    ldp x29, x30, [sp], #48
    .cfi_restore x29
    .cfi_restore x30
    .cfi_def_cfa_offset 0
    br x16
#endif
    .cfi_endproc
    .size \name, . - \name
    .endm

    entry dlopen
    entry dlmopen

    .section .note.GNU-stack, "", %progbits
