/* Finds the failures at which a free piece fitted, and would have saved the job. */
#include "tracker/analysis/findings/detector.h"
#include "tracker/analysis/findings/oom/cause.h"
#include "tracker/analysis/findings/stranded/stranded.h"

void stranded_find(struct report *report, const struct ledger *ledger)
{
    struct told_failures told = oom_told_failures(report, ledger);

    vector_each (row, &told.rows) {
        const struct pieces *pieces = &row->scene->pieces;
        struct finding oom = oom_judge(report, ledger, row);

        if (pieces->stranded && oom.facts[OOM_TRAITS] & OOM_CACHE_WOULD_DO)
            findings_add(report, ledger,
                         (struct finding){.kind = FINDING_STRANDED,
                                          .device = oom.device,
                                          .bytes = pieces->stranded,
                                          .stack = oom.stack,
                                          .allocated_by = pieces->stranded_stack,
                                          .facts = {[OOM_REQUEST] = oom.bytes,
                                                    [OOM_OUTCOME] = oom.facts[OOM_OUTCOME],
                                                    [STRANDED_REASON] = pieces->reason}});
    }
    vector_free(&told.rows);
}
