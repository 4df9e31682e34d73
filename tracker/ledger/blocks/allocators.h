/* Books what an allocator announces: as a tensor where it lies in a vendor's block, and else as a
 * block of its own. */
#ifndef TRACKER_LEDGER_BLOCKS_ALLOCATORS_H
#define TRACKER_LEDGER_BLOCKS_ALLOCATORS_H

#include "tracker/ledger/books/books.h"

void allocators_alloc(struct ledger *ledger, const struct event *event);
void allocators_free(struct ledger *ledger, const struct event *event);

#endif
