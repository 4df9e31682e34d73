/* Books each change of the overhead to what was made or ended since the sample before. What no
 * hooked call explains, such as a kernel that its first launch loads, goes unmarked to a cause in
 * the same window, or else to CAUSE_OTHER. */
#ifndef TRACKER_LEDGER_TOTALS_OVERHEAD_H
#define TRACKER_LEDGER_TOTALS_OVERHEAD_H

#include "tracker/ledger/books/books.h"

void overhead_note_cause(struct ledger *ledger, const struct event *event);
/* For a sample during which nothing moved. The expenses then add up to `overhead`, which has the
 * rounding taken out. */
void overhead_note_sample(struct ledger *ledger, struct device *device, uint64_t overhead);
/* The next sample is booked as if it were the first. */
void overhead_withdraw_samples(struct overhead_books *books);
void overhead_books_free(struct overhead_books *books);

#endif
