/* Earlier peaks: records of allocated that were given back, and then far outdone. Every record
 * passes through the device's own peak, so only the one before it and the chosen few are kept. */
#ifndef TRACKER_LEDGER_BOOKS_PEAKS_H
#define TRACKER_LEDGER_BOOKS_PEAKS_H

#include <stdbool.h>
#include <stdint.h>

#include "tracker/ledger/books/heavy_sites.h"
#include "tracker/ledger/books/training.h"

enum {
    MOST_EARLIER_PEAKS = 3
};

/* With no sites, it is not known. */
struct peak_contents {
    struct role_sums roles;
    struct heavy_sites sites;
};

struct earlier_peak {
    uint64_t bytes, time;
    uint64_t fell_to;    /* the least that was allocated before the next record */
    bool outlasted_step; /* a step ended while it was the record; only the books keep this */
    struct peak_contents contents;
};

struct peaks_view {
    struct earlier_peak items[MOST_EARLIER_PEAKS]; /* in order of time */
    uint64_t count;
};

struct peaks_books {
    uint64_t lowest;              /* since the device's peak */
    struct earlier_peak previous; /* judged when the climb that passed it has ended */
    struct peaks_view chosen;
    struct peak_contents standing;    /* of the device's peak, once that is being passed */
    bool is_stair;                    /* the call of a model that made it is passing it */
    uint64_t searched, searched_peak; /* blocks and accounts so far, and the last peak */
};

#endif
