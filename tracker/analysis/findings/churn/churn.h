/* A site that goes to the vendor again and again, with no allocator or through a pool that keeps
 * giving its memory back. Summaries store the numbers of its facts. */
#ifndef TRACKER_ANALYSIS_FINDINGS_CHURN_CHURN_H
#define TRACKER_ANALYSIS_FINDINGS_CHURN_CHURN_H

#include "tracker/analysis/report.h"

struct ledger;

enum {
    CHURN_CALLS = 0,
    CHURN_VENDOR_TIME = 1,
    CHURN_REGROWTHS = 2 /* of its pool, or 0 */
};

/* A bypass is churn beside an allocator, so the two kinds share these. */
void churn_find_kind(struct report *report, const struct ledger *ledger, enum finding_kind kind);
void churn_write_calls(struct buffer *out, const struct report *report,
                       const struct finding *finding, const char *advice);

#endif
