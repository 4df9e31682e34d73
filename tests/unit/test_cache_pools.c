/* The books of a cache's pools, over more captures than a real job has time for. */
#include "tests/unit/events.h"
#include "tests/unit/unit.h"
#include "tracker/ledger/ledger.h"

#define MiB (UINT64_C(1) << 20)

static struct ledger ledger;

static void apply(struct event event)
{
    ledger_apply(&ledger, &event);
}

START_TEST(a_pool_that_has_gone_makes_room_for_the_next)
{
    const struct cache_pools *pools;

    for (uint32_t capture = 1; capture <= 10000; capture++) {
        apply(ALLOC(1, 64 * MiB, 32 * MiB, .flags = FLAG_FRAMEWORK));
        apply(EVENT(TENSOR, .device = 1, .space = 7, .address = 64 * MiB, .size = MiB + capture,
                    .flags = FLAG_FRAMEWORK));
        apply(EVENT(PLACE, .device = 1, .address = 64 * MiB, .size = MiB + capture,
                    .capture = capture, .place_bits = PLACE_KNOWN | PLACE_CAPTURED));
        /* Every other tensor goes with its segment. */
        if (capture % 2)
            apply(EVENT(TENSOR_FREE, .device = 1, .space = 7, .address = 64 * MiB,
                        .flags = FLAG_FRAMEWORK));
        apply(FREE(64 * MiB, .lag = 0));
    }
    pools = &ledger.devices[1]->cache.pools;
    expect_equal(pools->all.count, 2); /* the first is kept, for the cache's peak */
    expect_equal(pools->live[true], 0);
    expect_equal(pools->most_live[true], MiB + 10000);
    ledger_free(&ledger);
}
END_TEST

SUITE("cache_pools", a_pool_that_has_gone_makes_room_for_the_next)
