/* Sleeps: stretches in which memory is unmapped from under live tensors, and what the process still
 * held in each. tracker/ledger/blocks/pauses.h follows the tensors themselves. */
#ifndef TRACKER_LEDGER_BOOKS_SLEEPS_H
#define TRACKER_LEDGER_BOOKS_SLEEPS_H

#include "tracker/base/memory.h"
#include "tracker/base/table.h"

/* The first few sleeps are kept, and the latest: what a job fails to let go of shows between them.
 */
enum {
    FIRST_SLEEPS = 2,
    MOST_SLEEPS = 8,
    MOST_HELD_SITES = 64
};

/* An account's holding, or with no stack a sum of such. */
struct held {
    uint64_t reserved, allocated, blocks;
    uint32_t stack, owner, holder;
    uint8_t class, kind;
};

struct sleep {
    uint64_t number; /* from 1 */
    uint64_t start, end;
    bool has_ended;
    /* As of its deepest moment: the most paused, and then the least reserved. */
    uint64_t paused, reserved, overhead, rounding, epoch;
    VECTOR(struct held) held;
};

struct sleep_list {
    uint64_t count;
    struct sleep kept[MOST_SLEEPS];
};

struct tensor_span {
    uint64_t address, end, born;
    uint32_t id;
};

struct sleeps_books {
    uint64_t paused, paused_at_peak, clock; /* lazy, as an account is */
    bool is_deepening;                      /* a tensor was paused, and none has woken since */
    bool is_deeper;                         /* than the last sleep's record says */
    struct sleep_list list;

    /* For pauses.c. */
    bool spans_are_whole;
    VECTOR(struct tensor_span) spans; /* the tensors in mappings, by address */
    VECTOR(uint64_t) woken;           /* by block id: a position in the stream */
    struct table vacated;             /* segments that were unmapped, by address and owner */
};

static inline size_t sleeps_kept(const struct sleep_list *list)
{
    return list->count < MOST_SLEEPS ? list->count : MOST_SLEEPS;
}

static inline struct sleep *sleeps_latest(struct sleep_list *list)
{
    return &list->kept[sleeps_kept(list) - 1];
}

#endif
