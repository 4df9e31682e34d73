/* Keeps what each pool of a framework's cache reserves, and what is live in it. */
#ifndef TRACKER_LEDGER_CACHE_CACHE_POOLS_H
#define TRACKER_LEDGER_CACHE_CACHE_POOLS_H

#include "tracker/ledger/books/books.h"

void cache_pools_add_segment(struct ledger *ledger, struct cache_pools *pools, uint32_t segment,
                             const struct cache_place *place);
void cache_pools_end_segment(struct cache_pools *pools, uint32_t segment, uint64_t size);

/* `segment` may be 0, or have no pool yet: its place is told after its first tensor. */
void cache_pools_add_tensor(struct ledger *ledger, const struct block *tensor, uint32_t segment);
void cache_pools_place_tensor(struct ledger *ledger, struct cache_pools *pools, uint64_t address,
                              uint32_t segment);
void cache_pools_end_tensor(struct cache_pools *pools, uint32_t tensor, uint64_t size);

/* These three are called in this order, whenever the cache is at its largest yet. */
void cache_pools_forget_idle(struct cache_pools *pools);
/* Returns the number of the segment's pool, or 0. */
uint16_t cache_pools_note_idle(struct cache_pools *pools, uint32_t segment, uint64_t size);
/* `size` is that of the new segment, or 0 if it is for small requests. */
void cache_pools_note_largest(struct cache_pools *pools, uint32_t segment, uint64_t size);

#endif
