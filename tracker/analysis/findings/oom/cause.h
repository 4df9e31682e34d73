/* Judges why a call ran out of memory, and which one change would have been enough. */
#ifndef TRACKER_ANALYSIS_FINDINGS_OOM_CAUSE_H
#define TRACKER_ANALYSIS_FINDINGS_OOM_CAUSE_H

#include "tracker/analysis/findings/oom/failures.h"

/* An oom with all its facts but its view. */
struct finding oom_judge(const struct report *report, const struct ledger *ledger,
                         const struct told_failure *told);

#endif
