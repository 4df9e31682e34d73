/* Which refusals for want of memory stand, and which a retry has cancelled. */
#ifndef TRACKER_LEDGER_OOM_FAILURES_H
#define TRACKER_LEDGER_OOM_FAILURES_H

#include "tracker/ledger/books/books.h"

void failures_add(struct ledger *ledger, const struct event *event);
/* For an allocation that succeeded while there are failures. */
void failures_succeeded(struct ledger *ledger, const struct event *event);
void failures_retried(struct ledger *ledger, const struct event *event);
void failures_gave_up(struct ledger *ledger, const struct event *event);
void failures_free(struct oom_books *oom);
bool failures_ran_out_on(const struct ledger *ledger, uint8_t device);
/* For one who watches a replay. The number of the failure that the event counted in, or 0. */
uint64_t failures_number_of_last_event(const struct ledger *ledger);
size_t failures_withdrawn_by_last_event(const struct ledger *ledger,
                                        const struct withdrawal **list);

static inline void failures_note_free(struct oom_books *oom, const struct freed_block *block)
{
    if (!oom->has_doubts)
        return;
    vector_each (failure, &oom->failures)
        failure->tries.doubt.was_given_back |=
            failure->tries.doubt.granted_size == block->size && failure->device == block->device;
}

#endif
