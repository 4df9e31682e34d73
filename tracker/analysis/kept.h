/* What was made from some point on, and is still in use. */
#ifndef TRACKER_ANALYSIS_KEPT_H
#define TRACKER_ANALYSIS_KEPT_H

#include "tracker/analysis/shares.h"
#include "tracker/ledger/books/books.h"

/* By site, in any order. With `only_the_jobs` it leaves out what libraries keep for themselves. */
struct shares kept_since(const struct ledger *ledger, uint8_t device, uint64_t position,
                         bool only_the_jobs);

#endif
