/* A vendor's pools. A pool reserves what the vendor last said that it holds, and never less than
 * its live blocks; the difference is booked to its cache. */
#ifndef TRACKER_LEDGER_TOTALS_POOLS_H
#define TRACKER_LEDGER_TOTALS_POOLS_H

#include "tracker/ledger/books/books.h"

/* The event's pool; 0 when there is no memory. */
uint32_t pools_open(struct ledger *ledger, const struct event *event);
/* Books a new block of the pool to `account`. */
void pools_take(struct ledger *ledger, uint32_t id, uint32_t account, uint64_t size,
                int64_t allocated);
/* An allocator may start by taking one huge block and giving it back, so that its pool keeps the
 * memory. Ask as the block is freed. */
bool pools_was_only_filling(const struct ledger *ledger, const struct block *block,
                            uint32_t freed_by);
/* For a block that has just been taken off its own account. */
void pools_give_back(struct ledger *ledger, uint32_t id, uint64_t size);
/* What the pool with this id in events holds beyond its live blocks. */
uint64_t pools_slack(const struct ledger *ledger, uint32_t pool);
void pools_resize(struct ledger *ledger, const struct event *event);
void pools_end(struct ledger *ledger, const struct event *event);

#endif
