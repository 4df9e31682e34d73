/* Blocks inside blocks. A block that a tensor lands in is a segment of some allocator: from then on
 * it is only reserved, and its tensors are what is allocated. */
#ifndef TRACKER_LEDGER_TENSORS_H
#define TRACKER_LEDGER_TENSORS_H

#include "tracker/ledger/ledger.h"

void tensors_alloc(struct ledger *ledger, const struct event *event);
void tensors_free(struct ledger *ledger, const struct event *event);
/* For a segment that is going. */
void tensors_free_inside(struct ledger *ledger, uint32_t segment);
/* For a tensor of either sort that is going, once its device is settled. */
void tensors_note_gone(struct ledger *ledger, const struct block *tensor);
/* For a tensor that stops being allocated: it stays in the list for a peak that it was a part of.
 */
void tensors_keep_for_peak(struct ledger *ledger, const struct block *tensor, uint8_t role);

/* `framework` is BLOCK_FRAMEWORK or 0. */
void tensors_make_segment(struct ledger *ledger, struct block *block, unsigned framework);
/* Of all the memory under a tensor that starts in `range`. */
void tensors_make_segments(struct ledger *ledger, uint32_t range, const struct block *tensor);
/* For the key of the account of a tensor that starts in `range`. */
uint16_t tensors_holder(const struct ledger *ledger, uint32_t range);

#endif
