#include "tracker/ledger/blocks/segments.h"

#include "tracker/ledger/store/store.h"
#include "tracker/ledger/totals/account_move.h"

/* With no settling first: the block never was in use as a whole. */
void segments_make(struct ledger *ledger, struct block *block, unsigned framework)
{
    if (!(block->state & BLOCK_SEGMENT))
        account_move(ledger, block->account, 0, -(int64_t)block->size, 0);
    block->state |= BLOCK_SEGMENT | framework;
}

uint16_t segments_holder(const struct ledger *ledger, uint32_t range)
{
    uint32_t memory = memory_behind(ledger, range);

    return memory ? (uint16_t)(ledger->accounts.items[block_at(ledger, memory)->account].owner + 1)
                  : 0;
}

/* A tensor may span several mappings. */
void segments_make_under(struct ledger *ledger, uint32_t range, const struct block *tensor)
{
    while (range) {
        const struct block *block = block_at(ledger, range);
        uint64_t end = block->address + block->size;

        if (memory_behind(ledger, range))
            segments_make(ledger, block_at(ledger, memory_behind(ledger, range)),
                          tensor->state & (BLOCK_FRAMEWORK | BLOCK_OF_POOL));
        if (!(block->state & BLOCK_MAPPING) || end <= block->address ||
            end - tensor->address >= tensor->size)
            return;
        range = store_find(ledger, block->space, end, BLOCK_MAPPING);
    }
}
