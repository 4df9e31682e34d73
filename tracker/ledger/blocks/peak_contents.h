/* Notes what a peak was made of just before it is passed, in case it becomes an earlier peak. */
#ifndef TRACKER_LEDGER_BLOCKS_PEAK_CONTENTS_H
#define TRACKER_LEDGER_BLOCKS_PEAK_CONTENTS_H

#include "tracker/ledger/books/books.h"

void peak_contents_take(struct ledger *ledger, uint8_t id, uint64_t size);

/* Before so many more bytes are allocated. */
static inline void peak_contents_guard(struct ledger *ledger, uint8_t id, uint64_t size)
{
    const struct gauge *gauge = &ledger->devices[id]->gauges[ALLOCATED];

    if (gauge->current + size > gauge->peak && gauge->current <= gauge->peak)
        peak_contents_take(ledger, id, size);
}

#endif
