/* Turns the blocks that tensors land in into segments of an allocator. From then on they are only
 * reserved, and their tensors are what is allocated. */
#ifndef TRACKER_LEDGER_BLOCKS_SEGMENTS_H
#define TRACKER_LEDGER_BLOCKS_SEGMENTS_H

#include "tracker/ledger/books/books.h"

/* The memory that is behind a range: the block itself, or a mapping's handle. May be 0. */
static inline uint32_t memory_behind(const struct ledger *ledger, uint32_t range)
{
    return range && block_at(ledger, range)->state & BLOCK_MAPPING ? block_at(ledger, range)->link
                                                                   : range;
}

/* `framework` is BLOCK_FRAMEWORK, BLOCK_OF_POOL or 0. */
void segments_make(struct ledger *ledger, struct block *block, unsigned framework);
/* Of all the memory under a tensor that starts in `range`. */
void segments_make_under(struct ledger *ledger, uint32_t range, const struct block *tensor);
/* For the key of the account of a tensor that starts in `range`. */
uint16_t segments_holder(const struct ledger *ledger, uint32_t range);

#endif
