/* Fills a timeline. */
#ifndef TRACKER_LEDGER_TOTALS_TIMELINE_H
#define TRACKER_LEDGER_TOTALS_TIMELINE_H

#include "tracker/ledger/books/device.h"

static inline void raise_to(uint64_t *highest, uint64_t value)
{
    if (value > *highest)
        *highest = value;
}

/* The device's totals have stood since the last call. Gives the time at which the span ends. */
uint64_t timeline_advance(struct timeline *timeline, const struct device *device, uint64_t time);

#endif
