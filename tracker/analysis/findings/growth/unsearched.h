/* For the library, which searches the job's objects when growth is first found. */
#ifndef TRACKER_ANALYSIS_FINDINGS_GROWTH_UNSEARCHED_H
#define TRACKER_ANALYSIS_FINDINGS_GROWTH_UNSEARCHED_H

#include "tracker/ledger/books/books.h"

/* Whether a report would now tell of tensors that grow, and that no search has named. */
bool growth_is_unsearched(const struct ledger *ledger);

#endif
