/* Follows a job's calls of its models, and the habits that each account shows across them. They are
 * the evidence for roles where there are no backward passes to go by. */
#ifndef TRACKER_LEDGER_TRAINING_FORWARDS_H
#define TRACKER_LEDGER_TRAINING_FORWARDS_H

#include "tracker/events/marks.h"
#include "tracker/ledger/books/books.h"

enum {
    LONGEST_WAKE = 8 /* the tensors after a call that may be made from its result */
};

static inline enum hint hint_of_tensor(const struct block *tensor)
{
    return tensor->marks & MARK_HINT;
}

/* Before its account counts it. `flags` are its event's. */
void forwards_note_birth(struct ledger *ledger, const struct block *tensor, uint16_t flags);
/* While its account still counts it. */
void forwards_note_death(struct ledger *ledger, const struct block *tensor);

/* When the call began that is so many before the latest, or 0. */
static inline uint64_t forwards_began(const struct forwards *forwards, unsigned before)
{
    return forwards->began[(forwards->count - before) % RECENT_FORWARDS];
}

/* Whether the tensor that was just born may come of the call's result, which a cast can double. */
static inline bool forwards_may_follow_call(const struct forwards *forwards, uint64_t size)
{
    return forwards->since <= LONGEST_WAKE && size <= 2 * forwards->largest;
}

/* Each tensor takes the place of a smaller one, as when results are concatenated. */
static inline bool habits_accumulate(const struct habits *habits)
{
    return habits->rises >= 2 && habits->rises >= 2 * (uint64_t)habits->stays;
}

/* By name, or several layers each concatenate a tensor, which a longer one replaces in the next
 * call. */
static inline bool habits_show_kv_cache(const struct habits *habits)
{
    return habits->is_kv_cache ||
           (habits->concatenates && habits->is_in_layer && habits->keeps && habits->turns_over &&
            habits->longer_ones && habits->outlasted > 4 * (uint64_t)habits->lingered);
}

#endif
