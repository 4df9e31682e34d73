/* What the overhead went to, and what each context cost. */
#ifndef TRACKER_ANALYSIS_VIEWS_OVERHEAD_H
#define TRACKER_ANALYSIS_VIEWS_OVERHEAD_H

#include "tracker/ledger/books/overhead.h"

struct overhead_view {
    VECTOR(struct expense) expenses; /* those that take something, largest first */
    struct context_cost contexts[MOST_CONTEXTS];
};

const char *cause_name(enum cause cause, bool plural);

#endif
