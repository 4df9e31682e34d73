/* Counts the job's steps. */
#ifndef TRACKER_LEDGER_TOTALS_STEPS_H
#define TRACKER_LEDGER_TOTALS_STEPS_H

#include "tracker/ledger/books/books.h"

void steps_count(struct ledger *ledger, const struct event *event);
/* With a change of source, the step numbers that the ledger has noted are scaled to match. */
void steps_set(struct ledger *ledger, enum step_source source, uint64_t count);

#endif
