/* For the findings that are about what one site asked of the vendor over the whole run. */
#ifndef TRACKER_ANALYSIS_FINDINGS_SITE_SUMS_H
#define TRACKER_ANALYSIS_FINDINGS_SITE_SUMS_H

#include "tracker/ledger/books/books.h"

struct site_sum {
    uint32_t stack;
    uint8_t device;
    enum caller_kind caller;
    bool uses_pool;
    uint64_t live_bytes, live_blocks;
    uint64_t calls, refills, turnover, vendor_time;
};

struct site_sums {
    VECTOR(struct site_sum) rows;
};

/* A row for each site of vendors' blocks that has a stack, over all its scopes and kinds. Free them
 * with vector_free. */
struct site_sums site_sums_of(const struct ledger *ledger);

#endif
