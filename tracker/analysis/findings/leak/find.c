/* Finds what the program's own code never freed, and what anyone left behind from a registration.
 */
#include "tracker/analysis/findings/detector.h"
#include "tracker/analysis/findings/leak/leak.h"
#include "tracker/analysis/findings/oom/oom.h"
#include "tracker/analysis/findings/site_sums.h"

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

void leak_find(struct report *report, const struct ledger *ledger)
{
    struct site_sums sums;

    /* A job that gives up has no chance to free what it holds. */
    if (report->process.end != END_EXIT || oom_fatal(report))
        return;
    sums = site_sums_of(ledger);
    vector_each (site, &sums.rows)
        judge(report, ledger, site);
    vector_free(&sums.rows);
    vector_each (leftovers, &ledger->registrations.leftovers)
        add(report, ledger, leftovers);
}
