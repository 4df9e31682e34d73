/* Tells the caches on one device apart: PyTorch's, and each other hooked pool by its owner. */
#ifndef TRACKER_LEDGER_CACHE_WHICH_CACHE_H
#define TRACKER_LEDGER_CACHE_WHICH_CACHE_H

#include "tracker/ledger/books/books.h"

#define CACHE_NONE UINT32_MAX
#define CACHE_OF_FRAMEWORK (UINT32_MAX - 1)

/* Of a segment or a tensor: one of those two, or the name of its pool's owner. */
static inline uint32_t cache_of(const struct ledger *ledger, const struct block *block)
{
    const struct account *account;

    if (!(block->state & BLOCK_OF_POOL))
        return block->state & BLOCK_FRAMEWORK ? CACHE_OF_FRAMEWORK : CACHE_NONE;
    account = &ledger->accounts.items[block->account];
    return ledger->owners.items[account->key.holder ? account->key.holder - 1U : account->owner]
        .name;
}

#endif
