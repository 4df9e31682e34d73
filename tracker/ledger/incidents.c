#include "tracker/ledger/store.h"

enum {
    MOST_BAD_FREES = 64
};

static const struct freed_block *last_free_of(const struct incidents *incidents,
                                              const struct event *event)
{
    for (uint64_t back = 1; back <= incidents->frees && back <= REMEMBERED_FREES; back++) {
        const struct freed_block *block =
            &incidents->last_frees[(incidents->frees - back) % REMEMBERED_FREES];

        if (block->address == event->address && block->space == event->space)
            return block;
    }
    return NULL;
}

/* False for an address that is live, or that is not ours to judge. */
static bool judge(struct ledger *ledger, const struct event *event, struct bad_free *bad)
{
    const struct freed_block *earlier = last_free_of(&ledger->incidents, event);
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

void incidents_bad_free(struct ledger *ledger, const struct event *event)
{
    struct incidents *incidents = &ledger->incidents;
    struct bad_free bad = {
        {.address = event->address, .device = event->device}, 1, event->stack, NEVER_SEEN};

    if (!judge(ledger, event, &bad))
        return;
    vector_each (known, &incidents->bad_frees) {
        if (known->stack == bad.stack && known->sort == bad.sort &&
            known->block.device == bad.block.device) {
            known->count++;
            return;
        }
    }
    if (incidents->bad_frees.count < MOST_BAD_FREES)
        ledger->out_of_memory |= !vector_push(&incidents->bad_frees, bad);
}

void incidents_free(struct incidents *incidents)
{
    vector_free(&incidents->failures);
    vector_free(&incidents->snapshot);
    vector_free(&incidents->bad_frees);
    vector_free(&incidents->waits);
    table_free(&incidents->wait_numbers);
}

static struct gc_wait *wait_of(struct incidents *incidents, struct account_key key)
{
    uint32_t number = table_get(&incidents->wait_numbers, key.stack, key.device);

    if (number)
        return &incidents->waits.items[number - 1];
    if (!vector_push(&incidents->waits, (struct gc_wait){.stack = key.stack, .device = key.device}))
        return NULL;
    number = (uint32_t)incidents->waits.count;
    if (table_put(&incidents->wait_numbers, key.stack, key.device, number))
        return &incidents->waits.items[number - 1];
    incidents->waits.count--;
    return NULL;
}

void incidents_collected(struct ledger *ledger, const struct event *event)
{
    bool is_inner = event->type == EVENT_TENSOR_FREE;
    uint32_t id = store_find(ledger, event->space, event->address, is_inner ? BLOCK_INNER : 0);
    const struct block *tensor = id ? block_at(ledger, id) : NULL;
    struct gc_wait *wait;

    if ((!is_inner && event->type != EVENT_FREE) || !tensor ||
        !(tensor->state & (BLOCK_INNER | BLOCK_TENSOR)) ||
        tensor->born + event->lag >= ledger->events)
        return;
    if (!(wait = wait_of(&ledger->incidents, ledger->accounts.items[tensor->account].key))) {
        ledger->out_of_memory = true;
        return;
    }
    if (!wait->collections || wait->collection != event->parent) {
        wait->collections++;
        wait->collection = event->parent;
        wait->bytes = 0;
    }
    wait->tensors++;
    wait->bytes += tensor->size;
    if (wait->bytes > wait->most)
        wait->most = wait->bytes;
}
