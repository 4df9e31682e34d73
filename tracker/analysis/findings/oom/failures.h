/* Which of the ledger's failures are told, for the kinds that are about running out of memory. */
#ifndef TRACKER_ANALYSIS_FINDINGS_OOM_FAILURES_H
#define TRACKER_ANALYSIS_FINDINGS_OOM_FAILURES_H

#include "tracker/analysis/report.h"
#include "tracker/ledger/books/books.h"

/* The failure that the job never got past, or all the others at one site, told by their first. */
struct told_failure {
    const struct failure *failure;
    const struct scene *scene;
    uint64_t count, position;
    bool is_fatal;
};

struct told_failures {
    VECTOR(struct told_failure) rows; /* in the order of their scenes */
};

/* Whether its last tries are in doubt, and the way that the job ended does not bring them back. */
bool oom_forgives_tries(const struct report *report, const struct failure *failure);
/* Free the rows with vector_free. */
struct told_failures oom_told_failures(struct report *report, const struct ledger *ledger);

#endif
