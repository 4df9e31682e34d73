/* Sleeps: stretches in which memory is unmapped from under live tensors, and what the process still
 * held in each. tracker/ledger/pauses.h follows the tensors themselves. */
#ifndef TRACKER_ANALYSIS_TOPICS_SLEEPS_H
#define TRACKER_ANALYSIS_TOPICS_SLEEPS_H

#include "tracker/base/memory.h"
#include "tracker/base/table.h"
#include "tracker/events/event.h"

struct device;
struct ledger;
struct report_device;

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
    uint64_t paused, reserved, overhead, rounding;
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

struct sleeps_view {
    uint64_t paused, paused_at_peak;
    struct sleep_list list;
};

static inline size_t sleeps_kept(const struct sleep_list *list)
{
    return list->count < MOST_SLEEPS ? list->count : MOST_SLEEPS;
}

/* Settle the device first, unless allocated is about to rise. */
void sleeps_add_paused(const struct ledger *ledger, struct device *device, uint64_t bytes);
void sleeps_take_paused(const struct ledger *ledger, struct device *device, uint64_t bytes);
/* After reserved fell. */
void sleeps_note_release(struct device *device);
/* Records what is held, if the sleep is at its deepest. Call it before anything but a release or a
 * pause changes that. */
void sleeps_settle(struct ledger *ledger, uint8_t id);

/* Merges all but the largest sites of each sleep. */
void sleeps_keep_sites(struct sleeps_view *view, size_t most);
/* What was paused at one of a report's moments. */
uint64_t sleeps_paused_at(const struct report_device *device, unsigned moment);

#endif
