/* For the findings that are about what one site asked of the vendor over the whole run. */
#ifndef TRACKER_ANALYSIS_FINDINGS_SITES_H
#define TRACKER_ANALYSIS_FINDINGS_SITES_H

#include "tracker/analysis/findings/findings.h"

struct site_sum {
    uint32_t stack;
    uint8_t device;
    enum caller_kind caller;
    bool uses_pool;
    uint64_t live_bytes, live_blocks;
    uint64_t calls, refills, turnover, vendor_time;
};

/* Calls `visit` for each site of vendors' blocks that has a stack, over all its scopes and kinds.
 */
void sites_visit(struct report *report, const struct ledger *ledger,
                 void (*visit)(struct report *, const struct ledger *, const struct site_sum *));

#endif
