/* A call that ran out of memory. Summaries store the numbers of its facts. */
#ifndef TRACKER_ANALYSIS_FINDINGS_OOM_OOM_H
#define TRACKER_ANALYSIS_FINDINGS_OOM_OOM_H

#include "tracker/analysis/report.h"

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

/* What was live at this finding's failure, as its moment NOW; NULL for any but the first. */
static inline const struct report_device *oom_view(const struct report *report,
                                                   const struct finding *finding)
{
    return finding->kind == FINDING_OOM && finding->facts[OOM_HAS_VIEW] &&
                   report->failure_views.count
               ? report->failure_views.items
               : NULL;
}

static inline const char *oom_memory(const struct finding *finding)
{
    return finding->facts[OOM_IS_PINNED] ? "pinned host" : "device";
}

#endif
