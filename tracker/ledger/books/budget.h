/* The moments at which a job that does not train needed most for its work, and for its KV cache.
 * Neither need be the device's peak: a server profiles itself before it makes its cache. */
#ifndef TRACKER_LEDGER_BOOKS_BUDGET_H
#define TRACKER_LEDGER_BOOKS_BUDGET_H

#include <stdbool.h>
#include <stdint.h>

#include "tracker/base/memory.h"

enum need {
    NEED_WORK,
    NEED_KV_CACHE,
    NEEDS
};

struct gone_tensor {
    uint64_t size;
    uint32_t account;
    uint8_t fate;
};

/* The level only chooses the moment. The roles of what was live then give the figures. */
struct high_point {
    uint64_t level, highest;
    uint64_t position; /* in the stream */
    bool has_risen;
    VECTOR(struct gone_tensor) gone; /* that were live then, outside graphs' pools */
};

struct budget_books {
    struct high_point highs[NEEDS];
    /* Work is what the latest call made, and what was made of its result. */
    uint64_t call, last_born;
    uint32_t fates;           /* a bit for each that a tensor has met, in training too */
    uint64_t captured_before; /* what was live in graphs' pools as it began */
};

#endif
