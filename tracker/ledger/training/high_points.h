/* Finds the moments that a server's budget is taken from, and remembers what was live at them. */
#ifndef TRACKER_LEDGER_TRAINING_HIGH_POINTS_H
#define TRACKER_LEDGER_TRAINING_HIGH_POINTS_H

#include "tracker/ledger/books/books.h"

/* For tensors with marks, once their lifetimes have been told. */
void high_points_note_birth(struct ledger *ledger, const struct block *tensor);
void high_points_note_death(struct ledger *ledger, const struct block *tensor, uint8_t fate);

/* Whether a live tensor is in a graph's private memory. */
bool tensor_is_captured(const struct ledger *ledger, const struct block *tensor);

#endif
