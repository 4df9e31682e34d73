/* Tensors in mappings. One is paused while any part of it is unmapped: it is alive to its
 * allocator, but not allocated. A mapping counts the awake tensors that touch it, so that unmapping
 * idle memory costs nothing. */
#ifndef TRACKER_LEDGER_BLOCKS_PAUSES_H
#define TRACKER_LEDGER_BLOCKS_PAUSES_H

#include "tracker/ledger/books/books.h"

/* For a new tensor with no segment of its own, not yet booked; `range` is where it starts, or 0.
 * True if it is born paused. */
bool pauses_add(struct ledger *ledger, struct block *tensor, uint32_t range);
/* For such a tensor that is going, once its device is settled. */
void pauses_remove(struct ledger *ledger, const struct block *tensor);
void pauses_before_unmap(struct ledger *ledger, uint32_t mapping);
void pauses_after_map(struct ledger *ledger, uint32_t mapping);
/* Those that lie in a mapping. `visit` may end them. */
void pauses_visit_tensors(struct ledger *ledger, uint32_t id,
                          void (*visit)(struct ledger *, struct block *));

#endif
