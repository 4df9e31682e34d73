/* Finds the failures at which a free piece fitted. */
#include "tracker/analysis/findings/detector.h"
#include "tracker/analysis/findings/oom/failures.h"
#include "tracker/analysis/findings/stranded/stranded.h"

void stranded_find(struct report *report, const struct ledger *ledger)
{
    vector_each (failure, &ledger->oom.failures) {
        const struct pieces *pieces = &failure->pieces;
        uint64_t count;

        if (pieces->stranded && oom_first_at_site(report, ledger, failure, &count))
            findings_add(
                report, ledger,
                (struct finding){
                    .kind = FINDING_STRANDED,
                    .device = failure->device,
                    .bytes = pieces->stranded,
                    .stack = failure->stack,
                    .allocated_by = pieces->stranded_stack,
                    .facts = {[OOM_REQUEST] = failure->size, [STRANDED_REASON] = pieces->reason}});
    }
}
