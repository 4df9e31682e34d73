#include "tracker/analysis/findings/collect.h"

#include "tracker/analysis/findings/detector.h"

void findings_collect(struct report *report, const struct ledger *ledger)
{
#define X(constant, id, name) name##_find(report, ledger);
    FINDING_KINDS(X)
#undef X
    findings_sort(report);
}
