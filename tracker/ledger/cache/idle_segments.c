#include "tracker/ledger/cache/idle_segments.h"

#include "tracker/base/sort.h"
#include "tracker/ledger/cache/cache_pools.h"
#include "tracker/ledger/store/store.h"

static bool has_all(const struct block *block, unsigned state, uint8_t device)
{
    return (block->state & state) == state && block->device == device;
}

/* A tensor is linked to a plain segment, but not to the mappings that it spans. */
static void mark_handles(bool *is_busy, const struct ledger *ledger, const struct block *tensor)
{
    uint32_t id = ranges_at_or_below(&ledger->ranges, SPACE_POINTERS, tensor->address);

    while (id && block_at(ledger, id)->state & BLOCK_MAPPING) {
        const struct block *mapping = block_at(ledger, id);
        uint64_t end = mapping->address + mapping->size;

        if (end <= tensor->address || end <= mapping->address)
            return;
        is_busy[mapping->link] = true;
        if (end - tensor->address >= tensor->size)
            return;
        id = store_find(ledger, mapping->space, end, BLOCK_MAPPING);
    }
}

static bool add(struct idle_sites *idle, struct table *numbers, const struct ledger *ledger,
                const struct block *segment, uint16_t pool)
{
    const struct account *account = &ledger->accounts.items[segment->account];
    struct idle_site site = {account->key.stack, ledger->owners.items[account->owner].name,
                             segment->size, 1, pool};
    uint32_t number = table_get(numbers, site.stack, site.owner);

    if (!number)
        return vector_push(&idle->rows, site) &&
               table_put(numbers, site.stack, site.owner, (uint32_t)idle->rows.count);
    idle->rows.items[number - 1].bytes += site.bytes;
    idle->rows.items[number - 1].segments++;
    return true;
}

static int largest_first(const void *first, const void *second)
{
    const struct idle_site *a = first, *b = second;

    return a->bytes != b->bytes ? ORDER(b->bytes, a->bytes) : ORDER(a->stack, b->stack);
}

/* `pools` may be NULL. */
static bool find(struct idle_sites *idle, struct cache_pools *pools, const struct ledger *ledger,
                 uint8_t device)
{
    struct table numbers = {0};
    bool *is_busy, complete = true;

    idle->rows.count = 0;
    if (!ledger->devices[device]->has_tensors || !ledger->blocks.count)
        return true;
    if (!(is_busy = memory_get(ledger->blocks.count)))
        return false;
    vector_each (block, &ledger->blocks) {
        if (has_all(block, BLOCK_INNER | BLOCK_FRAMEWORK, device) && !block->link)
            mark_handles(is_busy, ledger, block);
    }
    for (uint32_t id = 1; id < ledger->blocks.count; id++) {
        const struct block *block = block_at(ledger, id);

        if (!has_all(block, BLOCK_SEGMENT | BLOCK_FRAMEWORK, device) || block->tensors ||
            is_busy[id] || block->state & BLOCK_NEVER_MAPPED)
            continue;
        complete &= add(idle, &numbers, ledger, block,
                        pools ? cache_pools_note_idle(pools, id, block->size) : 0);
    }
    vector_sort(&idle->rows, largest_first);
    memory_put(is_busy, ledger->blocks.count);
    table_free(&numbers);
    return complete;
}

bool cache_find_idle(struct idle_sites *idle, const struct ledger *ledger, uint8_t device)
{
    return find(idle, NULL, ledger, device);
}

bool cache_find_idle_at_largest(struct ledger *ledger, uint8_t device)
{
    struct cache_books *books = &ledger->devices[device]->cache;

    cache_pools_forget_idle(&books->pools);
    return find(&books->at_largest, &books->pools, ledger, device);
}
