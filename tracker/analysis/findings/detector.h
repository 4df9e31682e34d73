/* For the files that detect findings. NAME_find adds those of its kind to the report. */
#ifndef TRACKER_ANALYSIS_FINDINGS_DETECTOR_H
#define TRACKER_ANALYSIS_FINDINGS_DETECTOR_H

#include "tracker/analysis/report.h"
#include "tracker/ledger/books/books.h"

#define X(constant, id, name) void name##_find(struct report *report, const struct ledger *ledger);
FINDING_KINDS(X)
#undef X

void findings_add(struct report *report, const struct ledger *ledger, struct finding finding);
/* By kind, and then largest first, after one that leads. */
void findings_sort(struct report *report);

#endif
