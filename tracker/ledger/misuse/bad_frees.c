#include "tracker/ledger/misuse/bad_frees.h"

#include "tracker/ledger/store/store.h"

enum {
    MOST_BAD_FREES = 64
};

static const struct freed_block *last_free_of(const struct recent_frees *frees,
                                              const struct event *event)
{
    for (uint64_t back = 1; back <= frees->count && back <= REMEMBERED_FREES; back++) {
        const struct freed_block *block = &frees->blocks[(frees->count - back) % REMEMBERED_FREES];

        if (block->address == event->address && block->space == event->space)
            return block;
    }
    return NULL;
}

/* False for an address that is live, or that is not ours to judge. */
static bool judge(struct ledger *ledger, const struct event *event, struct bad_free *bad)
{
    const struct freed_block *earlier = last_free_of(&ledger->recent_frees, event);
    uint32_t range = store_find_range(ledger, event->space, event->address);
    const struct block *around = range ? block_at(ledger, range) : NULL;

    if (store_find(ledger, event->space, event->address, 0) || (earlier && earlier->is_foreign))
        return false;
    if (around && !(around->state & BLOCK_MAPPING) && !earlier) {
        bad->sort = INSIDE_A_BLOCK;
        bad->block.device = around->device;
        bad->block.allocated_by = ledger->accounts.items[around->account].key.stack;
        return true;
    }
    bad->sort = earlier ? FREED_TWICE : NEVER_SEEN;
    if (earlier)
        bad->block = *earlier;
    return !(event->flags & FLAG_VENDOR_KNOWS) ||
           (earlier && (around || event->space != SPACE_POINTERS));
}

void bad_frees_add(struct ledger *ledger, const struct event *event)
{
    struct bad_free bad = {
        {.address = event->address, .device = event->device}, 1, event->stack, NEVER_SEEN};

    if (!judge(ledger, event, &bad))
        return;
    vector_each (known, &ledger->bad_frees) {
        if (known->stack == bad.stack && known->sort == bad.sort &&
            known->block.device == bad.block.device) {
            known->count++;
            return;
        }
    }
    if (ledger->bad_frees.count < MOST_BAD_FREES)
        ledger->out_of_memory |= !vector_push(&ledger->bad_frees, bad);
}
