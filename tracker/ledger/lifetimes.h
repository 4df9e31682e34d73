/* Infers a tensor's role from when it was born and when it died. */
#ifndef TRACKER_LEDGER_LIFETIMES_H
#define TRACKER_LEDGER_LIFETIMES_H

#include <stdint.h>

#include "tracker/base/memory.h"

struct block;
struct ledger;

/* Traces store these numbers. */
enum role {
    ROLE_UNKNOWN = 0,
    ROLE_WEIGHTS = 1,
    ROLE_GRADIENTS = 2,
    ROLE_OPTIMIZER = 3,
    ROLE_ACTIVATIONS = 4,
    ROLE_TEMPORARIES = 5,
    ROLES = 6
};

/* What became of an account's earlier tensors. */
struct precedent {
    uint16_t votes[ROLES];
};

struct lifetimes {
    VECTOR(struct precedent) precedents; /* by account */
};

/* For a tensor that dies with the event that is being applied. */
enum role lifetimes_end(struct ledger *ledger, const struct block *tensor);
enum role lifetimes_role_so_far(const struct ledger *ledger, const struct block *tensor);

#endif
