/* The life of a tensor inside a segment. */
#ifndef TRACKER_LEDGER_BLOCKS_TENSORS_H
#define TRACKER_LEDGER_BLOCKS_TENSORS_H

#include "tracker/ledger/books/books.h"

/* If set, it is told of each tensor that goes, with what `roles_of_gone` takes to give its role. */
extern void (*tensor_gone_hook)(const struct block *tensor, uint8_t role);

/* `range` is where it starts, or 0, and `space` the one that it lies in. */
void tensors_add(struct ledger *ledger, const struct event *event, uint32_t range, uint16_t space);
void tensors_end(struct ledger *ledger, uint32_t id);
/* Before its account counts it. `flags` are its event's. */
void tensors_note_born(struct ledger *ledger, const struct block *tensor, uint16_t flags);

/* For a segment that is going. */
void tensors_free_inside(struct ledger *ledger, uint32_t segment);
/* For a tensor of either sort that is going, once its device is settled. */
void tensors_note_gone(struct ledger *ledger, const struct block *tensor);

#endif
