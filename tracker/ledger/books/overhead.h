/* What the overhead went to. Vendors say when they made something that takes device memory of an
 * unknown size, and the change between two samples goes to what was made between them. */
#ifndef TRACKER_LEDGER_BOOKS_OVERHEAD_H
#define TRACKER_LEDGER_BOOKS_OVERHEAD_H

#include "tracker/base/memory.h"
#include "tracker/base/table.h"
#include "tracker/events/event.h"

enum {
    MOST_CONTEXTS = 16
};

/* What one stack's calls of one cause take. */
struct expense {
    uint64_t alone;
    uint64_t shared; /* from samples that other expenses have an unknown part in */
    uint64_t made, live;
    uint32_t stack;
    uint8_t cause;
    uint8_t shared_with; /* a bit for each cause */
};

struct climb_point {
    uint64_t time, step, work;
};

/* New highs of an expense's live handles or, if it has none, of its bytes. */
struct climb {
    uint64_t high, rounds, steps;
    uint64_t frees; /* the job's, at the last high */
    struct climb_point first, last;
    uint64_t first_bytes;
    struct expense top; /* at the sample where it took most */
    struct climb_point top_point;
};

struct spender {
    struct expense expense;
    struct climb climb;
    uint64_t just_made, just_ended; /* since the last sample */
};

struct context_cost {
    uint64_t bytes;
    bool is_known, is_shared;
};

struct overhead_books {
    VECTOR(struct spender) spenders;  /* the first is CAUSE_OTHER's */
    struct table by_stack, by_handle; /* with a cause, to an index plus one */
    struct table groups;              /* of the handles */
    uint64_t changed;                 /* position in the stream */
    uint64_t sampled_contexts;
    struct context_cost contexts[MOST_CONTEXTS];
};

static inline uint64_t expense_bytes(const struct expense *expense)
{
    return expense->alone + expense->shared;
}

static inline bool cause_has_handles(enum cause cause)
{
    return cause != CAUSE_OTHER && cause != CAUSE_KERNEL;
}

#endif
