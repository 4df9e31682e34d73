/* What dlsym gives for InitPlugin. Each entry saves the argument registers, asks paddle_route, and
 * jumps on with the stack as it came, so that it suits a function of any signature. */
#include "shim/vendors/paddle/paddle.h"

    .text
    .globl paddle_entries
    .hidden paddle_entries
    .type paddle_entries, %function
    .balign PADDLE_ENTRY_BYTES
paddle_entries:
    .cfi_startproc
    .set .Lentry, 0
    .rept PADDLE_ENTRIES
#if defined(__x86_64__)
    endbr64
    mov $.Lentry, %r11d
    jmp 1f
#else
    hint #34 /* bti c */
    mov x17, #.Lentry
    b 1f
#endif
    .balign PADDLE_ENTRY_BYTES
    .set .Lentry, .Lentry + 1
    .endr
1:
#if defined(__x86_64__)
    .irp register, rax, rdi, rsi, rdx, rcx, r8, r9, r10
    push %\register
    .cfi_adjust_cfa_offset 8
    .endr
    sub $136, %rsp
    .cfi_adjust_cfa_offset 136
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    movups %xmm\n, 16 * \n(%rsp)
    .endr
    mov %r11, %rsi
    call paddle_route
    mov %rdx, %r11
    test %rax, %rax
    jz 2f
    mov %rdx, 176(%rsp) /* the saved rsi */
    mov %rax, %r11
2:
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    movups 16 * \n(%rsp), %xmm\n
    .endr
    add $136, %rsp
    .cfi_adjust_cfa_offset -136
    .irp register, r10, r9, r8, rcx, rdx, rsi, rdi, rax
    pop %\register
    .cfi_adjust_cfa_offset -8
    .endr
    jmp *%r11
#else
    stp x29, x30, [sp, #-224]!
    .cfi_def_cfa_offset 224
    .cfi_offset x29, -224
    .cfi_offset x30, -216
    mov x29, sp
    stp x0, x1, [sp, #16]
    stp x2, x3, [sp, #32]
    stp x4, x5, [sp, #48]
    stp x6, x7, [sp, #64]
    str x8, [sp, #80]
    stp q0, q1, [sp, #96]
    stp q2, q3, [sp, #128]
    stp q4, q5, [sp, #160]
    stp q6, q7, [sp, #192]
    mov x1, x17
    bl paddle_route
    mov x16, x1
    cbz x0, 2f
    str x1, [sp, #24] /* the saved x1 */
    mov x16, x0
2:  ldp x0, x1, [sp, #16]
    ldp x2, x3, [sp, #32]
    ldp x4, x5, [sp, #48]
    ldp x6, x7, [sp, #64]
    ldr x8, [sp, #80]
    ldp q0, q1, [sp, #96]
    ldp q2, q3, [sp, #128]
    ldp q4, q5, [sp, #160]
    ldp q6, q7, [sp, #192]
    ldp x29, x30, [sp], #224
    .cfi_restore x29
    .cfi_restore x30
    .cfi_def_cfa_offset 0
    br x16
#endif
    .cfi_endproc
    .size paddle_entries, . - paddle_entries

    .section .note.GNU-stack, "", %progbits
