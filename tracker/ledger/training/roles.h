/* A device's tensors in the words of training. */
#ifndef TRACKER_LEDGER_TRAINING_ROLES_H
#define TRACKER_LEDGER_TRAINING_ROLES_H

#include "tracker/ledger/books/books.h"

enum role roles_of_live(const struct ledger *ledger, const struct block *tensor);
/* `fate` is what was noted when it went, which its account's later habits may overturn. */
enum role roles_of_gone(const struct ledger *ledger, uint8_t fate, uint32_t account);
/* Of the live tensors that have been allocated since before a position in the stream. */
struct role_sums roles_sum_live(const struct ledger *ledger, uint8_t device, uint64_t awake_before);
struct role_sums roles_sum_at_peak(const struct ledger *ledger, const struct device *device,
                                   uint8_t id);

#endif
