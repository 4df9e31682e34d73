/* Books the samples of what the driver says is taken, and the contexts that take most of it. */
#ifndef TRACKER_LEDGER_TOTALS_SAMPLES_H
#define TRACKER_LEDGER_TOTALS_SAMPLES_H

#include "tracker/ledger/books/books.h"

void samples_add_context(struct ledger *ledger, const struct event *event);
/* A sample taken after a context has gone says little of the moments before. */
void samples_end_context(struct ledger *ledger);
void samples_add(struct ledger *ledger, const struct event *event);

#endif
