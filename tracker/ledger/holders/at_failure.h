/* Adds what a search has found to what was live at a failure. */
#ifndef TRACKER_LEDGER_HOLDERS_AT_FAILURE_H
#define TRACKER_LEDGER_HOLDERS_AT_FAILURE_H

#include "tracker/ledger/books/books.h"

/* To the latest failure, and to those that came together with it. `search` has no rows. */
void holders_add_to_scenes(struct ledger *ledger, const struct holders *search,
                           const struct failure *latest);

#endif
