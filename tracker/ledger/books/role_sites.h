/* Tensors by their role and the stack that made them. */
#ifndef TRACKER_LEDGER_BOOKS_ROLE_SITES_H
#define TRACKER_LEDGER_BOOKS_ROLE_SITES_H

#include <stdint.h>

#include "tracker/base/memory.h"

struct role_site {
    uint64_t bytes;
    uint32_t stack, owner; /* the owner's name */
    uint8_t role;
    uint32_t holder; /* its path, at a failure that was searched; or 0 */
};

/* In any order. It is empty if no role is known, since the accounts then say as much. */
struct role_sites {
    VECTOR(struct role_site) rows;
};

#endif
