#include "tools/simulator/driver/state/pool.h"

#include "tools/simulator/driver/state/books.h"

struct object_class pool_class = {.size = sizeof(struct pool)};

struct pool *pool_new(struct device *device)
{
    struct pool *pool = object_new(&pool_class);

    *pool = (struct pool){.object = pool->object, .device = device, .reuse_policies = {1, 1, 1}};
    return pool;
}

CUresult pool_make_room(struct pool *pool, uint64_t bytes)
{
    REQUIRE(bytes <= 1ULL << MAX_ORDER, OUT_OF_MEMORY);
    uint64_t needed = round_up(pool->used.current + bytes, SIM_POOL_CHUNK);
    if (needed <= pool->reserved.current)
        return CUDA_SUCCESS;
    REQUIRE(!pool->max_size || needed <= round_up(pool->max_size, SIM_POOL_CHUNK), OUT_OF_MEMORY);
    CHECK(books_charge(pool->device, RESERVED | RESIDENT, needed - pool->reserved.current));
    level_add(&pool->reserved, needed - pool->reserved.current);
    return CUDA_SUCCESS;
}

CUresult pool_take(struct pool *pool, uint64_t bytes)
{
    CHECK(pool_make_room(pool, bytes));
    level_add(&pool->used, bytes);
    return books_charge(pool->device, ALLOCATED, bytes);
}

void pool_trim(struct pool *pool, uint64_t keep)
{
    if (keep >= pool->reserved.current)
        return;
    keep = round_up(keep > pool->used.current ? keep : pool->used.current, SIM_POOL_CHUNK);
    books_refund(pool->device, RESERVED | RESIDENT, pool->reserved.current - keep);
    pool->reserved.current = keep;
}

void pool_delete_if_unused(struct pool *pool)
{
    if (pool->destroyed && !pool->used.current) {
        pool_trim(pool, 0);
        object_delete(pool);
    }
}

void pool_give_back(struct pool *pool, uint64_t bytes)
{
    level_add(&pool->used, -bytes);
    books_refund(pool->device, ALLOCATED, bytes);
    pool_delete_if_unused(pool);
}

void pools_synchronize(const struct device *device)
{
    for (struct pool *pool = NULL; (pool = object_next(&pool_class, pool));)
        if (!pool->destroyed && (!pool->device || pool->device == device))
            pool_trim(pool, pool->threshold / SIM_POOL_CHUNK * SIM_POOL_CHUNK);
}

CUresult pool_reset_peak(struct sim_level *level, const void *value)
{
    REQUIRE(value && *(const cuuint64_t *)value == 0, INVALID_VALUE);
    level->peak = level->current;
    return CUDA_SUCCESS;
}
