/* What the overhead went to. Backends say when they made something that takes device memory of an
 * unknown size, and the change between two samples goes to what was made between them.
 *
 * EVENT_CAUSE has space (the cause), address (its handle), device, stack and parent (the group that
 * it ends with, or 0). With FLAG_FREES the handle has ended, and only the first two are set.
 * A context is made by an EVENT_CONTEXT with a parent: that group is its handle. */
#ifndef TRACKER_ANALYSIS_TOPICS_OVERHEAD_H
#define TRACKER_ANALYSIS_TOPICS_OVERHEAD_H

#include "tracker/base/memory.h"
#include "tracker/base/table.h"
#include "tracker/events/event.h"

struct device;
struct ledger;

/* Traces store these numbers. */
enum cause {
    CAUSE_OTHER = 0,
    CAUSE_CONTEXT = 1,
    CAUSE_MODULE = 2,
    CAUSE_LIBRARY = 3,
    CAUSE_KERNEL = 4, /* it has no handle, and ends with its module or library */
    CAUSE_GRAPH = 5,
    CAUSES = 6
};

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

struct overhead_view {
    VECTOR(struct expense) expenses; /* those that take something, largest first */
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

const char *cause_name(enum cause cause, bool plural);

void overhead_note_cause(struct ledger *ledger, const struct event *event);
/* For a sample during which nothing moved. The expenses then add up to `overhead`, which has the
 * rounding taken out. */
void overhead_note_sample(struct ledger *ledger, struct device *device, uint64_t overhead);
/* The next sample is booked as if it were the first. */
void overhead_withdraw_samples(struct overhead_books *books);
/* docs/growth.md has the rule. */
bool overhead_grows(const struct ledger *ledger, const struct spender *spender);

#endif
