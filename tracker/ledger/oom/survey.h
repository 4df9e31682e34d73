/* Looks at every block at a failure, for the evidence by which its cause is judged. */
#ifndef TRACKER_LEDGER_OOM_SURVEY_H
#define TRACKER_LEDGER_OOM_SURVEY_H

#include "tracker/ledger/books/books.h"

/* All but its `idle`. The failure's tries are the request's. */
struct survey survey_take(const struct ledger *ledger, const struct failure *failure);

#endif
