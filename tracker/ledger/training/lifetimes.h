/* Infers a tensor's role from when it was born and when it died. */
#ifndef TRACKER_LEDGER_TRAINING_LIFETIMES_H
#define TRACKER_LEDGER_TRAINING_LIFETIMES_H

#include "tracker/ledger/books/books.h"

/* For a tensor that dies with the event that is being applied. */
enum role lifetimes_end(struct ledger *ledger, const struct block *tensor);
enum role lifetimes_role_so_far(const struct ledger *ledger, const struct block *tensor);

#endif
