#include "tools/export/html/last_failure.h"

#include "tracker/analysis/findings/oom/failures.h"
#include "tracker/analysis/findings/oom/oom.h"

const struct report_device *last_failure_view(const struct report *report,
                                              const struct report_device *device)
{
    const struct finding *failure = oom_fatal(report);
    const struct report_device *view = failure ? oom_view(report, failure) : NULL;
    uint64_t reserved = 0, allocated = 0;

    if (!view || failure->backend != device->backend || failure->index != device->index)
        return NULL;
    vector_each (account, &view->accounts) {
        reserved += account->at[NOW].bytes[RESERVED];
        allocated += account->at[NOW].bytes[ALLOCATED];
    }
    /* What is above a peak is a probe of how much fits, which the ledger took back. */
    return reserved && reserved <= device->gauges[RESERVED].peak &&
                   allocated <= device->gauges[ALLOCATED].peak
               ? view
               : NULL;
}

uint64_t last_failure_position(struct report *report, const struct ledger *ledger)
{
    struct told_failures told = oom_told_failures(report, ledger);
    uint64_t position = 0;

    vector_each (row, &told.rows) {
        if (row->is_fatal && row->position == oom_fatal(report)->facts[OOM_POSITION])
            position = row->scene->position;
    }
    vector_free(&told.rows);
    return position;
}
