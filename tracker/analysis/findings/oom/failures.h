/* Which of the ledger's failures are told, for the kinds that are about running out of memory. */
#ifndef TRACKER_ANALYSIS_FINDINGS_OOM_FAILURES_H
#define TRACKER_ANALYSIS_FINDINGS_OOM_FAILURES_H

#include "tracker/analysis/report.h"
#include "tracker/ledger/books/books.h"

/* Whether its last tries are in doubt, and the way that the job ended does not bring them back. */
bool oom_forgives_tries(const struct report *report, const struct failure *failure);
/* Failures at one site are one finding, as are the refused contexts of one device. It is told by
 * its first. NULL for the later ones. */
const struct failure *oom_first_at_site(const struct report *report, const struct ledger *ledger,
                                        const struct failure *failure, uint64_t *count);
/* With the facts of an oom, less its count and its view. */
struct finding oom_finding_of(enum finding_kind kind, const struct failure *failure,
                              uint64_t bytes);

#endif
