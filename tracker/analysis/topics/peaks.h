/* Earlier peaks: records of allocated that were given back, and then far outdone. Every record
 * passes through the device's own peak, so only the one before it and the chosen few are kept. */
#ifndef TRACKER_ANALYSIS_TOPICS_PEAKS_H
#define TRACKER_ANALYSIS_TOPICS_PEAKS_H

#include "tracker/base/memory.h"
#include "tracker/events/event.h"

struct device;
struct ledger;

enum {
    MOST_EARLIER_PEAKS = 3
};

struct earlier_peak {
    uint64_t bytes, time;
    uint64_t fell_to;    /* the least that was allocated before the next record */
    bool outlasted_step; /* a step ended while it was the record; only the books keep this */
};

struct peaks_view {
    struct earlier_peak items[MOST_EARLIER_PEAKS]; /* in order of time */
    uint64_t count;
};

struct peaks_books {
    uint64_t lowest;              /* since the device's peak */
    struct earlier_peak previous; /* judged when the climb that passed it has ended */
    struct peaks_view chosen;
};

/* Allocated has risen and is about to fall. The device may be a report's shallow copy. */
void peaks_note_top(const struct ledger *ledger, struct device *device);

static inline void peaks_note_fall(struct peaks_books *books, uint64_t allocated)
{
    if (allocated < books->lowest)
        books->lowest = allocated;
}

#endif
