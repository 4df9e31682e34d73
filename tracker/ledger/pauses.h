/* Tensors in mappings. One is paused while any part of it is unmapped: it is alive to its
 * allocator, but not allocated. A mapping counts the awake tensors that touch it, so that unmapping
 * idle memory costs nothing. */
#ifndef TRACKER_LEDGER_PAUSES_H
#define TRACKER_LEDGER_PAUSES_H

#include "tracker/ledger/ledger.h"

/* For a new tensor with no segment of its own, not yet booked; `range` is where it starts, or 0.
 * True if it is born paused. */
bool pauses_add(struct ledger *ledger, struct block *tensor, uint32_t range);
/* For such a tensor that is going, once its device is settled. */
void pauses_remove(struct ledger *ledger, const struct block *tensor);
void pauses_before_unmap(struct ledger *ledger, uint32_t mapping);
void pauses_after_map(struct ledger *ledger, uint32_t mapping);

/* The position since which a live tensor has been allocated; UINT64_MAX while it is paused. */
static inline uint64_t pauses_awake_since(const struct ledger *ledger, const struct block *tensor)
{
    const struct sleeps_books *books = &ledger->devices[tensor->device]->sleeps;
    size_t id = (size_t)(tensor - ledger->blocks.items);
    uint64_t woken = id < books->woken.count ? books->woken.items[id] : 0;

    if (tensor->state & BLOCK_PAUSED)
        return UINT64_MAX;
    /* What an earlier block of this id left there is before this one's birth. */
    return woken > tensor->born ? woken : tensor->born;
}

#endif
