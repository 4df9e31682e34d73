/* Keeps the measure of the last steps that ended, by which an interrupted one is projected. */
#ifndef TRACKER_LEDGER_TOTALS_STEP_SIZES_H
#define TRACKER_LEDGER_TOTALS_STEP_SIZES_H

#include "tracker/ledger/books/books.h"

/* The devices are settled first. */
void step_sizes_end_step(struct ledger *ledger);

#endif
