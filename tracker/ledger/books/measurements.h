/* A stretch of time that the job measures for itself. It only looks on: no report depends on it. */
#ifndef TRACKER_LEDGER_BOOKS_MEASUREMENTS_H
#define TRACKER_LEDGER_BOOKS_MEASUREMENTS_H

#include "tracker/events/event.h"
#include "tracker/ledger/books/totals.h"

struct measurement_device {
    uint64_t at_start[MEASURES], peak[MEASURES];
    struct timeline timeline; /* from the measurement's origin */
};

struct measurement {
    struct measurement *next;
    uint64_t origin, position; /* when it was opened: the time, and the count of events */
    struct measurement_device devices[MAX_DEVICES];
};

#endif
