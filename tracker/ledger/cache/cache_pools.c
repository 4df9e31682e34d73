#include "tracker/ledger/cache/cache_pools.h"

enum {
    MOST_POOLS = 4096 /* the segments of any more belong to none */
};

static uint16_t number_of(const struct cache_pools *pools, const struct cache_pool *pool)
{
    return (uint16_t)(pool - pools->all.items + 1);
}

static bool join(struct ledger *ledger, struct cache_pools *pools, uint32_t id,
                 const struct cache_pool *pool)
{
    if (id >= pools->numbers.count) {
        if (!vector_reserve(&pools->numbers, (size_t)id + 1)) {
            ledger->out_of_memory = true;
            return false;
        }
        pools->numbers.count = (size_t)id + 1;
    }
    pools->numbers.items[id] = number_of(pools, pool);
    return true;
}

/* A graph's pool serves every stream of its capture. NULL if there is no room. */
static struct cache_pool *open_pool(struct cache_pools *pools, const struct cache_place *place)
{
    bool is_graph = place->bits & PLACE_CAPTURED;
    struct cache_pool wanted = {
        .stream = is_graph ? 0 : place->stream, .capture = place->capture, .is_graph = is_graph};
    struct cache_pool *unused = NULL;

    vector_each (pool, &pools->all) {
        if (pool->is_graph == is_graph && pool->stream == wanted.stream &&
            pool->capture == wanted.capture)
            return pool;
        if (!pool->reserved && !pool->live && !pool->then.reserved)
            unused = pool;
    }
    if (!unused && pools->all.count < MOST_POOLS && vector_push(&pools->all, wanted))
        unused = &pools->all.items[pools->all.count - 1];
    if (unused)
        *unused = wanted;
    return unused;
}

void cache_pools_add_segment(struct ledger *ledger, struct cache_pools *pools, uint32_t segment,
                             const struct cache_place *place)
{
    const struct block *block = block_at(ledger, segment);
    struct cache_pool *pool;

    if (!(place->bits & PLACE_KNOWN) || !(block->state & BLOCK_FRAMEWORK) ||
        !(pool = open_pool(pools, place)) || !join(ledger, pools, segment, pool))
        return;
    pool->reserved += block->size;
    pool->is_expandable |= block->mappings != 0;
    if (block->size > pool->largest_segment) {
        pool->largest_segment = block->size;
        pool->stack = ledger->accounts.items[block->account].key.stack;
    }
    if (pool->is_graph)
        pools->newest_graph = number_of(pools, pool);
}

void cache_pools_end_segment(struct cache_pools *pools, uint32_t segment, uint64_t size)
{
    struct cache_pool *pool = cache_pool_of(pools, segment);

    if (!pool)
        return;
    pools->numbers.items[segment] = 0;
    pool->reserved -= size;
    if (pool->passed_over > pool->reserved)
        pool->passed_over = pool->reserved;
}

void cache_pools_add_tensor(struct ledger *ledger, const struct block *tensor, uint32_t segment)
{
    struct cache_books *books = &ledger->devices[tensor->device]->cache;
    struct cache_pools *pools = &books->pools;
    struct cache_pool *pool = cache_pool_of(pools, segment);
    uint32_t id = (uint32_t)(tensor - ledger->blocks.items);

    pools->unplaced = pool ? 0 : id;
    if (!pool || !join(ledger, pools, id, pool))
        return;
    pool->high_at_last_use = books->largest;
    if ((pool->live += tensor->size) > pool->most_live)
        pool->most_live = pool->live;
    if ((pools->live[pool->is_graph] += tensor->size) > pools->most_live[pool->is_graph])
        pools->most_live[pool->is_graph] = pools->live[pool->is_graph];
    if (pool->is_graph && number_of(pools, pool) != pools->newest_graph)
        pools->all.items[pools->newest_graph - 1].shares = true;
}

void cache_pools_place_tensor(struct ledger *ledger, struct cache_pools *pools, uint64_t address,
                              uint32_t segment)
{
    if (pools->unplaced && block_at(ledger, pools->unplaced)->address == address)
        cache_pools_add_tensor(ledger, block_at(ledger, pools->unplaced), segment);
}

void cache_pools_end_tensor(struct cache_pools *pools, uint32_t tensor, uint64_t size)
{
    struct cache_pool *pool = cache_pool_of(pools, tensor);

    if (!pool) {
        pools->unplaced = pools->unplaced == tensor ? 0 : pools->unplaced;
        return;
    }
    pools->numbers.items[tensor] = 0;
    pool->live -= size;
    pools->live[pool->is_graph] -= size;
}

void cache_pools_forget_idle(struct cache_pools *pools)
{
    vector_each (pool, &pools->all)
        pool->then.idle = pool->then.largest_idle = 0;
}

uint16_t cache_pools_note_idle(struct cache_pools *pools, uint32_t segment, uint64_t size)
{
    struct cache_pool *pool = cache_pool_of(pools, segment);

    if (!pool)
        return 0;
    pool->then.idle += size;
    if (size > pool->then.largest_idle)
        pool->then.largest_idle = size;
    return number_of(pools, pool);
}

void cache_pools_note_largest(struct cache_pools *pools, uint32_t segment, uint64_t size)
{
    struct cache_pool *grown = cache_pool_of(pools, segment);

    if (grown && grown->then.largest_idle >= size)
        grown->passed_over += size;
    vector_each (pool, &pools->all) {
        pool->then.reserved = pool->reserved;
        pool->then.passed_over = pool->passed_over;
    }
}
