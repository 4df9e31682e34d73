/* dlsym looks at its return address to tell who is asking: for RTLD_NEXT, for a plug-in's own
 * scope and for the text of dlerror. A wrapper in C would put its own address there. This one asks
 * dlsym_route what to do, and then returns its answer or jumps on with the stack as it came. */
    .text
    .macro entry name, is_deep_bound
    .globl \name
    .type \name, %function
    .balign 16
\name:
    .cfi_startproc
#if defined(__x86_64__)
    endbr64
    mov (%rsp), %rdx
    sub $24, %rsp
    .cfi_adjust_cfa_offset 24
    mov %rdi, (%rsp)
    mov %rsi, 8(%rsp)
    mov %rsp, %rdi
    mov $\is_deep_bound, %ecx
    call dlsym_route
    mov (%rsp), %rdi
    mov 8(%rsp), %rsi
    add $24, %rsp
    .cfi_adjust_cfa_offset -24
    test %rax, %rax
    jnz 1f
    jmp *%rdx
1:  ret
#elif defined(__aarch64__)
    hint #34 /* bti c */
    stp x29, x30, [sp, #-32]!
    .cfi_def_cfa_offset 32
    .cfi_offset x29, -32
    .cfi_offset x30, -24
    mov x29, sp
    stp x0, x1, [sp, #16]
    add x0, sp, #16
    mov x2, x30
    mov w3, #\is_deep_bound
    bl dlsym_route
    mov x16, x1
    ldp x2, x1, [sp, #16]
    ldp x29, x30, [sp], #32
    .cfi_restore x29
    .cfi_restore x30
    .cfi_def_cfa_offset 0
    cbnz x0, 1f
    mov x0, x2
    br x16
1:  ret
#else
#error "memtrack supports x86-64 and aarch64"
#endif
    .cfi_endproc
    .size \name, . - \name
    .endm

    entry dlsym, 0
    .hidden deep_bound_dlsym
    entry deep_bound_dlsym, 1

    .section .note.GNU-stack, "", %progbits
