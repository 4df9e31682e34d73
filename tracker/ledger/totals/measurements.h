/* Keeps the open measurements up to date. */
#ifndef TRACKER_LEDGER_TOTALS_MEASUREMENTS_H
#define TRACKER_LEDGER_TOTALS_MEASUREMENTS_H

#include "tracker/ledger/books/books.h"

/* The measurement is all zeros, and stays its caller's. */
void measurement_open(struct ledger *ledger, struct measurement *measurement, uint64_t time);
/* Brings it up to `time` first. False if it is not open in these books. */
bool measurement_close(struct ledger *ledger, struct measurement *measurement, uint64_t time);

/* Gives the time at which the first of their spans ends. */
uint64_t measurements_advance(const struct ledger *ledger, const struct device *device,
                              uint64_t time);
void measurements_note_top(const struct ledger *ledger, const struct device *device);

#endif
