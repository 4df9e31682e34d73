#include "tracker/analysis/findings/detector.h"

void idle_cache_find(struct report *report, const struct ledger *ledger)
{
    (void)report;
    (void)ledger;
}
