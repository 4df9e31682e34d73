/* The life of a block: made, referenced, mapped, freed. */
#ifndef TRACKER_LEDGER_BLOCKS_BLOCKS_H
#define TRACKER_LEDGER_BLOCKS_BLOCKS_H

#include "tracker/ledger/books/books.h"

void blocks_alloc(struct ledger *ledger, const struct event *event);
void blocks_failed(struct ledger *ledger, const struct event *event);
void blocks_free(struct ledger *ledger, const struct event *event);
void blocks_shrink(struct ledger *ledger, const struct event *event);
void blocks_retain(struct ledger *ledger, const struct event *event);
void blocks_hold(struct ledger *ledger, const struct event *event);
void blocks_map(struct ledger *ledger, const struct event *event);
void blocks_unmap(struct ledger *ledger, const struct event *event);
void blocks_end_group(struct ledger *ledger, const struct event *event);

#endif
