#include "tracker/ledger/totals/pools.h"

#include "tracker/ledger/totals/account_move.h"
#include "tracker/ledger/totals/accounts.h"

static uint64_t cached(const struct pool *pool)
{
    return pool->held > pool->live ? pool->held - pool->live : 0;
}

uint32_t pools_open(struct ledger *ledger, const struct event *event)
{
    uint32_t id = table_get(&ledger->pool_ids, event->pool, 0), cache;

    if (id)
        return id;
    cache = account_open(ledger, (struct account_key){.device = event->device,
                                                      .kind = event->kind,
                                                      .class = ACCOUNT_POOL_CACHE});
    id = ledger->free_pool;
    if (!id)
        id = ledger->pools.count ? (uint32_t)ledger->pools.count : 1;
    if (!cache || !vector_reserve(&ledger->pools, (size_t)id + 1) ||
        !table_put(&ledger->pool_ids, event->pool, 0, id)) {
        ledger->out_of_memory = true;
        return 0;
    }
    if (id == ledger->free_pool)
        ledger->free_pool = ledger->pools.items[id].next_free;
    else
        ledger->pools.count = id + 1;
    /* It may stand in for one that has ended. */
    ledger->pools.items[id] = (struct pool){.cache = cache, .trim = ledger->last_pool_end};
    return id;
}

static void book_growth(struct ledger *ledger, struct pool *pool)
{
    struct account *taker = &ledger->accounts.items[pool->taker];

    pool->awaits_taker = !pool->taker;
    /* A trim counts once, however many pools the taker grows. */
    if (!pool->taker || pool->trim <= taker->trim)
        return;
    taker->refills += taker->refills < taker->frees;
    taker->trim = pool->trim;
}

void pools_take(struct ledger *ledger, uint32_t id, uint32_t account, uint64_t size,
                int64_t allocated)
{
    struct pool *pool = &ledger->pools.items[id];
    uint64_t reused = cached(pool) < size ? cached(pool) : size;

    /* With no growth the shares change and the total does not: the peak was before this. */
    if (reused == size)
        account_settle(ledger, pool->cache);
    else
        owner_settle(ledger, pool->cache);
    pool->live += size;
    pool->takes++;
    pool->taker = account;
    if (pool->awaits_taker)
        book_growth(ledger, pool);
    account_move(ledger, pool->cache, -(int64_t)reused, 0, 0);
    account_move(ledger, account, (int64_t)size, allocated, 1);
}

/* The innermost Python frame, or 0. */
static uint32_t python_frame_of(const struct catalog *catalog, uint32_t id)
{
    const struct stack *stack = catalog_stack(catalog, id);

    for (uint32_t i = 0; i < stack->count; i++) {
        if (!catalog_frame_as_added(catalog, stack->frames[i]).binary)
            return stack->frames[i];
    }
    return 0;
}

bool pools_was_only_filling(const struct ledger *ledger, const struct block *block,
                            uint32_t freed_by)
{
    const struct account *account = &ledger->accounts.items[block->account];

    return ledger->pools.items[block->parent].takes == 1 && account->caller == CALLER_ALLOCATOR &&
           !block->marks && !ledger->growth.progress.launches && ledger->catalog &&
           python_frame_of(ledger->catalog, account->key.stack) ==
               python_frame_of(ledger->catalog, freed_by);
}

static void update(struct ledger *ledger, uint32_t id, uint64_t held, uint64_t live)
{
    struct pool *pool = &ledger->pools.items[id];
    uint64_t before = cached(pool);
    bool gone = pool->ended && !live;

    pool->held = gone ? 0 : held;
    pool->live = live;
    if (cached(pool) < before)
        account_settle(ledger, pool->cache);
    account_move(ledger, pool->cache, (int64_t)(cached(pool) - before), 0, 0);
    if (gone) {
        pool->next_free = ledger->free_pool;
        ledger->free_pool = id;
    }
}

void pools_give_back(struct ledger *ledger, uint32_t id, uint64_t size)
{
    const struct pool *pool = &ledger->pools.items[id];

    update(ledger, id, pool->held, pool->live - size);
}

uint64_t pools_slack(const struct ledger *ledger, uint32_t pool)
{
    uint32_t id = table_get(&ledger->pool_ids, pool, 0);

    return id ? cached(&ledger->pools.items[id]) : 0;
}

void pools_resize(struct ledger *ledger, const struct event *event)
{
    uint32_t id = pools_open(ledger, event);
    struct pool *pool;

    if (!id)
        return;
    pool = &ledger->pools.items[id];
    /* Graph memory is read before a launch's blocks are booked, and any other pool after. */
    if (event->kind == KIND_GRAPH)
        pool->taker = 0;
    if (event->size > pool->held) {
        book_growth(ledger, pool);
    } else if (event->size < pool->held) {
        pool->trim = ++ledger->trims;
        pool->awaits_taker = false;
    }
    pool->taker = 0;
    update(ledger, id, event->size, pool->live);
}

void pools_end(struct ledger *ledger, const struct event *event)
{
    uint32_t id = table_get(&ledger->pool_ids, event->pool, 0);
    struct pool *pool;

    if (!id)
        return;
    table_remove(&ledger->pool_ids, event->pool, 0);
    pool = &ledger->pools.items[id];
    pool->ended = true;
    ledger->last_pool_end = ++ledger->trims;
    update(ledger, id, pool->held, pool->live);
}
