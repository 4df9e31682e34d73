/* Makes a report from the ledger. */
#ifndef TRACKER_ANALYSIS_BUILD_H
#define TRACKER_ANALYSIS_BUILD_H

#include "tracker/analysis/report.h"
#include "tracker/ledger/books/books.h"

/* It leaves the ledger as it is, so that how often a job reports changes no figure. */
void report_build(struct report *report, const struct ledger *ledger, const struct catalog *catalog,
                  const struct process *process);

#endif
