/* Says what is piling up at the moment of a failure. */
#ifndef TRACKER_LEDGER_GROWTH_PILES_H
#define TRACKER_LEDGER_GROWTH_PILES_H

#include "tracker/ledger/books/books.h"
#include "tracker/ledger/books/piles.h"

/* A pile may be of any size: the caller judges whether it was enough to matter. */
struct piles piles_at_failure(const struct ledger *ledger, uint8_t device);

#endif
