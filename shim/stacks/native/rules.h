/* How to get from an x86-64 frame to its caller's, read from .eh_frame. The frame's base (DWARF's
 * CFA) is the caller's stack pointer, and the return address lies just below it. */
#ifndef SHIM_STACKS_NATIVE_RULES_H
#define SHIM_STACKS_NATIVE_RULES_H

#include <stdint.h>

enum rule_kind {
    RULE_FROM_SP = 1,
    RULE_FROM_FP,
    RULE_REALIGNED, /* by gcc: the base is stored `base` below fp, and the caller's fp at fp */
    RULE_OUTERMOST,
    RULE_NOT_SIMPLE /* a signal frame, an expression, another register, or no data */
};

enum {
    RULE_FP_BITS = 8,
    RULE_BASE_BITS = 21
};

/* Distances are in words. */
union rule {
    struct {
        uint32_t kind : 3;
        uint32_t saved_fp : RULE_FP_BITS; /* below the base; 0 when the register is unchanged */
        uint32_t base : RULE_BASE_BITS;   /* above the register that `kind` names */
    };
    uint32_t bits;
};

/* For an address on the caller's own stack, whose library therefore stays loaded. */
union rule rule_at(uintptr_t address);

#endif
