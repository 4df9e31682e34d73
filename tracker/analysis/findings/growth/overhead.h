/* Finds growth in what the driver takes for itself. */
#ifndef TRACKER_ANALYSIS_FINDINGS_GROWTH_OVERHEAD_H
#define TRACKER_ANALYSIS_FINDINGS_GROWTH_OVERHEAD_H

#include "tracker/analysis/report.h"
#include "tracker/ledger/books/books.h"

/* True if samples show that it took memory, its highs kept coming for long, and it has not since
 * stood still for four times as long as it rose. */
bool overhead_grows(const struct ledger *ledger, const struct spender *spender);
void growth_find_in_overhead(struct report *report, const struct ledger *ledger);

#endif
