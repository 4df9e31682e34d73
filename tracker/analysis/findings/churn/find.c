/* Finds the sites that take memory from the device again in the place of what they freed. */
#include "tracker/analysis/findings/churn/churn.h"
#include "tracker/analysis/findings/detector.h"
#include "tracker/analysis/findings/site_sums.h"

enum {
    FEWEST_REFILLS = 99 /* a hundred rounds */
};

static enum finding_kind kind_of(const struct ledger *ledger, const struct site_sum *site)
{
    /* A program's own code in a framework's process is an extension of it. */
    bool bypasses =
        site->caller == CALLER_FRAMEWORK ||
        (site->caller == CALLER_PROGRAM && ledger->devices[site->device]->has_allocator);

    return bypasses && !site->uses_pool ? FINDING_BYPASS : FINDING_CHURN;
}

void churn_find_kind(struct report *report, const struct ledger *ledger, enum finding_kind kind)
{
    struct site_sums sums = site_sums_of(ledger);

    vector_each (site, &sums.rows) {
        if (site->caller == CALLER_ALLOCATOR || site->refills < FEWEST_REFILLS ||
            kind_of(ledger, site) != kind)
            continue;
        findings_add(report, ledger,
                     (struct finding){
                         .kind = kind,
                         .device = site->device,
                         .bytes = site->turnover,
                         .stack = site->stack,
                         .facts = {[CHURN_CALLS] = site->calls,
                                   [CHURN_VENDOR_TIME] = site->vendor_time,
                                   [CHURN_REGROWTHS] = site->uses_pool ? site->refills : 0},
                     });
    }
    vector_free(&sums.rows);
}

void churn_find(struct report *report, const struct ledger *ledger)
{
    churn_find_kind(report, ledger, FINDING_CHURN);
}
