#include "tracker/analysis/findings/detector.h"

void unused_graph_find(struct report *report, const struct ledger *ledger)
{
    (void)report;
    (void)ledger;
}
