/* Chooses the earlier peaks that stand out. */
#ifndef TRACKER_LEDGER_TOTALS_PEAKS_H
#define TRACKER_LEDGER_TOTALS_PEAKS_H

#include "tracker/ledger/books/books.h"

/* Allocated has risen and is about to fall. The device may be a report's shallow copy. */
void peaks_note_top(const struct ledger *ledger, struct device *device);

/* Whether allocated has fallen far enough from the device's peak for that to count, once passed. */
bool peaks_standing_stands_out(const struct ledger *ledger, const struct device *device);

static inline void peaks_note_fall(struct peaks_books *books, uint64_t allocated)
{
    if (allocated < books->lowest)
        books->lowest = allocated;
}

/* For a settled device, whose last climb has not been judged yet. */
struct peaks_view peaks_chosen(const struct ledger *ledger, const struct device *device);

#endif
