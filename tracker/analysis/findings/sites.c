#include "tracker/analysis/findings/sites.h"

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

void sites_visit(struct report *report, const struct ledger *ledger,
                 void (*visit)(struct report *, const struct ledger *, const struct site_sum *))
{
    VECTOR(struct site_sum) sums = {0};
    struct table numbers = {0};

    vector_each (account, &ledger->accounts) {
        struct account_key key = account->key;
        uint32_t number = table_get(&numbers, key.stack, key.device);

        if (key.class != ACCOUNT_BLOCKS || !key.stack)
            continue;
        if (!number &&
            vector_push(&sums, (struct site_sum){.stack = key.stack, .device = key.device}) &&
            table_put(&numbers, key.stack, key.device, (uint32_t)sums.count))
            number = (uint32_t)sums.count;
        if (number && sums.items)
            add(&sums.items[number - 1], account);
    }
    vector_each (sum, &sums)
        visit(report, ledger, sum);
    table_free(&numbers);
    vector_free(&sums);
}
