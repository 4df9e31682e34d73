/* Finds the segments that have no live tensor in them. Of expandable segments, each page is one. */
#ifndef TRACKER_LEDGER_CACHE_IDLE_SEGMENTS_H
#define TRACKER_LEDGER_CACHE_IDLE_SEGMENTS_H

#include "tracker/ledger/books/books.h"

/* It replaces the rows, and is false when there is no memory. */
bool cache_find_idle(struct idle_sites *idle, const struct ledger *ledger, uint8_t device);
/* The same into the device's books, where each pool gets its part too. */
bool cache_find_idle_at_largest(struct ledger *ledger, uint8_t device);

#endif
