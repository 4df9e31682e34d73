/* The ledger: a pure function of the event stream, with no clock and no I/O. Its memory follows the
 * live blocks and the distinct accounts, never the length of the run. Any sequence of events is
 * safe to apply. */
#ifndef TRACKER_LEDGER_LEDGER_H
#define TRACKER_LEDGER_LEDGER_H

#include "tracker/ledger/books/books.h"

void ledger_apply(struct ledger *ledger, const struct event *event);
void ledger_free(struct ledger *ledger);

#endif
