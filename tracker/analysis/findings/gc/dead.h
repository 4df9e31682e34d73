/* Dead cycles that a search of the job's objects came upon. */
#ifndef TRACKER_ANALYSIS_FINDINGS_GC_DEAD_H
#define TRACKER_ANALYSIS_FINDINGS_GC_DEAD_H

#include "tracker/ledger/books/books.h"

/* The largest of the latest search, if it is worth a finding; else NULL. */
const struct holder *gc_dead_holder(const struct device *device);

#endif
