/* Infers a tensor's role from when it was born and when it died, and from its account's habits. */
#ifndef TRACKER_LEDGER_TRAINING_LIFETIMES_H
#define TRACKER_LEDGER_TRAINING_LIFETIMES_H

#include "tracker/ledger/books/books.h"

/* Before its account counts it. `flags` are its event's. */
void lifetimes_begin(struct ledger *ledger, const struct block *tensor, uint16_t flags);
/* For a tensor that dies with the event that is being applied. Gives a role, or an `enum fate`. */
uint8_t lifetimes_end(struct ledger *ledger, const struct block *tensor);
/* What that comes to, by all that its account has shown since. */
enum role lifetimes_role_of_fate(const struct ledger *ledger, uint8_t fate, uint32_t account);
enum role lifetimes_role_so_far(const struct ledger *ledger, const struct block *tensor);

#endif
