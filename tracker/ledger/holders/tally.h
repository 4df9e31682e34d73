/* Adds up the tensors of the search that is ending. */
#ifndef TRACKER_LEDGER_HOLDERS_TALLY_H
#define TRACKER_LEDGER_HOLDERS_TALLY_H

#include "tracker/ledger/books/books.h"

/* The live tensors of a device that were born before a position. */
struct extent {
    uint8_t device;
    uint64_t before;
    uint64_t step_began; /* what is older than this remains of earlier work */
};

static inline bool extent_has(struct extent extent, const struct block *block)
{
    return block_is_live_tensor(block) && block->device == extent.device &&
           block->born < extent.before;
}

/* An index among those found, plus one; 0 if nothing leads to it. */
static inline uint32_t holder_number_of(const struct ledger *ledger, const struct block *block)
{
    return table_get(&ledger->searches.holder_numbers, (uint64_t)(block - ledger->blocks.items), 0);
}

/* Fills the empty rows. */
void holders_tally(struct holders *holders, struct ledger *ledger, struct extent extent);
void holders_sort(struct holders *holders);
/* Gives each site that keeps more and more the holder of most of its bytes. */
void holders_name_growth(struct ledger *ledger, uint8_t device);

#endif
