/* Finds what the program's own code never freed, and what anyone left behind from a registration.
 */
#include "tracker/analysis/findings/detector.h"
#include "tracker/analysis/findings/leak/leak.h"
#include "tracker/analysis/findings/oom/oom.h"
#include "tracker/analysis/findings/site_sums.h"

enum {
    HANDLERS_BLOCK = 1 << 20 /* what an error's handler may make and leave, unremarked */
};

static void add(struct report *report, const struct ledger *ledger, const struct leftovers *left)
{
    if (left->bytes)
        findings_add(report, ledger,
                     (struct finding){
                         .kind = FINDING_LEAK,
                         .device = left->device,
                         .bytes = left->bytes,
                         .stack = left->stack,
                         .facts = {[LEAK_BLOCKS] = left->blocks, [LEAK_REASON] = left->reason}});
}

static void judge(struct report *report, const struct ledger *ledger, const struct site_sum *site)
{
    struct leftovers rest = {.bytes = site->live_bytes,
                             .blocks = site->live_blocks,
                             .stack = site->stack,
                             .device = site->device};

    if (site->caller != CALLER_PROGRAM)
        return;
    vector_each (leftovers, &ledger->registrations.leftovers) {
        if (leftovers->stack == site->stack && leftovers->device == site->device) {
            rest.bytes -= leftovers->live_bytes < rest.bytes ? leftovers->live_bytes : rest.bytes;
            rest.blocks -= leftovers->live_blocks;
        }
    }
    add(report, ledger, &rest);
}

/* A job that gives up has no chance to free what it holds, so only what it made afterwards counts.
 */
static void excuse(struct site_sums *sums, const struct ledger *ledger, uint64_t failed)
{
    struct table numbers = {0};

    vector_each (site, &sums->rows) {
        site->live_bytes = site->live_blocks = 0;
        (void)table_put(&numbers, site->stack, site->device,
                        (uint32_t)(site - sums->rows.items) + 1);
    }
    vector_each (block, &ledger->blocks) {
        const struct account_key *key;
        uint32_t number;

        if (!(block->state & BLOCK_LIVE) || block->born <= failed ||
            block->size <= HANDLERS_BLOCK ||
            block->state & (BLOCK_MAPPING | BLOCK_HOLD | BLOCK_SEGMENT))
            continue;
        key = &ledger->accounts.items[block->account].key;
        if (key->class == ACCOUNT_BLOCKS &&
            (number = table_get(&numbers, key->stack, key->device)) && sums->rows.items) {
            sums->rows.items[number - 1].live_bytes += block->size;
            sums->rows.items[number - 1].live_blocks++;
        }
    }
    table_free(&numbers);
}

void leak_find(struct report *report, const struct ledger *ledger)
{
    const struct finding *fatal = oom_fatal(report);
    struct site_sums sums;

    if (report->process.end != END_EXIT)
        return;
    sums = site_sums_of(ledger);
    if (fatal)
        excuse(&sums, ledger, fatal->facts[OOM_POSITION]);
    vector_each (site, &sums.rows)
        judge(report, ledger, site);
    vector_free(&sums.rows);
    vector_each (leftovers, &ledger->registrations.leftovers)
        add(report, ledger, leftovers);
}
