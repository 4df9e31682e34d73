/* Turns what the ledger noticed into a report's findings. */
#ifndef TRACKER_ANALYSIS_FINDINGS_COLLECT_H
#define TRACKER_ANALYSIS_FINDINGS_COLLECT_H

#include "tracker/analysis/report.h"
#include "tracker/ledger/books/books.h"

/* Fills in and sorts the findings of a report whose devices are there. */
void findings_collect(struct report *report, const struct ledger *ledger);

#endif
