#ifndef TRACKER_ANALYSIS_FINDINGS_OOM_H
#define TRACKER_ANALYSIS_FINDINGS_OOM_H

#include "tracker/analysis/findings/findings.h"

/* The facts of an oom and of a fragmentation. */
enum {
    OOM_REQUEST = 0,
    OOM_RESERVED = 1,
    OOM_CACHED = 2,
    OOM_LARGEST_PIECE = 3,
    OOM_LIMIT = 4,
    OOM_OTHERS = 5,
    OOM_COUNT = 6,
    OOM_HAS_VIEW = 7,
    OOM_ACTIVITY = 8,
    OOM_IS_PINNED = 9,
    OOM_MAY_BE_LARGER = 10
};

/* The kinds that come with an oom have no count. */
enum {
    FRAGMENTATION_IS_EXPANDABLE = OOM_COUNT,
    STRANDED_REASON = OOM_COUNT
};

/* Whether its last tries are in doubt, and the way that the job ended does not bring them back. */
bool oom_forgives_tries(const struct report *report, const struct failure *failure);
/* Failures at one site are one finding, as are the refused contexts of one device. It is told by
 * its first. NULL for the later ones. */
const struct failure *oom_first_at_site(const struct report *report, const struct ledger *ledger,
                                        const struct failure *failure, uint64_t *count);
/* NULL where it could not be told. */
const char *stranded_reason_name(const struct finding *finding);

/* What was live at this finding's failure, as its moment NOW; NULL for any but the first. */
static inline const struct report_device *oom_view(const struct report *report,
                                                   const struct finding *finding)
{
    return finding->kind == FINDING_OOM && finding->facts[OOM_HAS_VIEW] &&
                   report->failure_views.count
               ? report->failure_views.items
               : NULL;
}

#endif
