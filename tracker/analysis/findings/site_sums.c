#include "tracker/analysis/findings/site_sums.h"

static void add(struct site_sum *sum, const struct account *account)
{
    sum->caller = account->caller;
    sum->live_bytes += account->now.bytes[ALLOCATED];
    sum->live_blocks += account->now.blocks;
    if (!account->calls_vendor)
        return;
    sum->uses_pool |= account->uses_pool;
    sum->calls += account->allocations;
    sum->refills += account->refills;
    sum->turnover += account->turnover;
    sum->vendor_time += account->vendor_time;
}

struct site_sums site_sums_of(const struct ledger *ledger)
{
    struct site_sums sums = {0};
    struct table numbers = {0};

    vector_each (account, &ledger->accounts) {
        struct account_key key = account->key;
        uint32_t number = table_get(&numbers, key.stack, key.device);

        if (key.class != ACCOUNT_BLOCKS || !key.stack)
            continue;
        if (!number &&
            vector_push(&sums.rows, (struct site_sum){.stack = key.stack, .device = key.device}) &&
            table_put(&numbers, key.stack, key.device, (uint32_t)sums.rows.count))
            number = (uint32_t)sums.rows.count;
        if (number && sums.rows.items)
            add(&sums.rows.items[number - 1], account);
    }
    table_free(&numbers);
    return sums;
}
