/* A device's tensors in the words of training. */
#ifndef TRACKER_LEDGER_TRAINING_ROLES_H
#define TRACKER_LEDGER_TRAINING_ROLES_H

#include "tracker/ledger/books/books.h"

/* Unknown until the job is seen to train, whatever a lifetime suggests. */
enum role roles_of_live(const struct ledger *ledger, const struct block *tensor);
enum role roles_of_gone(const struct ledger *ledger, enum role role);
/* Of the live tensors that have been allocated since before a position in the stream. */
struct role_sums roles_sum_live(const struct ledger *ledger, uint8_t device, uint64_t awake_before);

void roles_note_failure(struct ledger *ledger, uint8_t device);

#endif
