/* Finds the failures that a cache in one piece would have served. */
#include "tracker/analysis/findings/detector.h"
#include "tracker/analysis/findings/fragmentation/fragmentation.h"
#include "tracker/analysis/findings/oom/failures.h"

void fragmentation_find(struct report *report, const struct ledger *ledger)
{
    vector_each (failure, &ledger->oom.failures) {
        struct finding finding = oom_finding_of(FINDING_FRAGMENTATION, failure, failure->cached);
        uint64_t count;

        finding.facts[FRAGMENTATION_IS_EXPANDABLE] = failure->pieces.is_expandable;
        if (failure->cached > failure->size && failure->pieces.largest < failure->size &&
            oom_first_at_site(report, ledger, failure, &count))
            findings_add(report, ledger, finding);
    }
}
