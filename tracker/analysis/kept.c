#include "tracker/analysis/kept.h"

#include "tracker/ledger/training/forwards.h"

static bool is_in_use(const struct block *block)
{
    return block->state &&
           !(block->state & (BLOCK_MAPPING | BLOCK_HOLD | BLOCK_SEGMENT | BLOCK_PAUSED));
}

static bool is_the_jobs(const struct ledger *ledger, const struct block *block)
{
    return block_is_tensor(block) ? hint_of_tensor(block) != HINT_WORKSPACE
                                  : ledger->accounts.items[block->account].caller == CALLER_PROGRAM;
}

struct shares kept_since(const struct ledger *ledger, uint8_t device, uint64_t position,
                         bool only_the_jobs)
{
    struct shares sites = {0};
    struct table numbers = {0};

    vector_each (block, &ledger->blocks) {
        const struct account *account;
        uint32_t number;

        if (!is_in_use(block) || block->device != device || block->born < position ||
            (only_the_jobs && !is_the_jobs(ledger, block)))
            continue;
        account = &ledger->accounts.items[block->account];
        if (!(number = table_get(&numbers, block->account, 0))) {
            struct share site = {.id = account->key.stack,
                                 .owner = ledger->owners.items[account->owner].name};

            number = (uint32_t)sites.rows.count + 1;
            sites.failed =
                !vector_push(&sites.rows, site) || !table_put(&numbers, block->account, 0, number);
        }
        if (sites.failed || !sites.rows.items)
            break;
        sites.rows.items[number - 1].at_moment += block->size;
        sites.rows.items[number - 1].blocks_at_moment++;
    }
    table_free(&numbers);
    return sites;
}
