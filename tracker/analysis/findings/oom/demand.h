/* What the work that a failure interrupted needed, and the room that it had. */
#ifndef TRACKER_ANALYSIS_FINDINGS_OOM_DEMAND_H
#define TRACKER_ANALYSIS_FINDINGS_OOM_DEMAND_H

#include "tracker/analysis/findings/oom/failures.h"

struct demand {
    uint64_t room;      /* what the process was let have */
    uint64_t card;      /* what it could have had under no limit, or UNKNOWN */
    uint64_t least;     /* what it surely needed in use */
    uint64_t need;      /* what the whole step is judged to need */
    uint64_t likely;    /* the same, if a guess at the rest of its pass is trusted in full */
    uint64_t fixed;     /* what is in use, and does not go with the batch */
    uint64_t shortfall; /* how much more room it needed at least */
    uint64_t deficit;   /* the same for the whole step */
    uint64_t batch;     /* the part of the need that goes with the batch, or 0 */
    bool is_whole;      /* there is evidence that nothing is missing from the need */
    bool is_projected, is_limited;
    bool is_explained; /* the request is known to have been over the room */
    bool in_pass, in_optimizer, in_setup;
};

/* How much more room it takes to hold so much, and to grant the request. */
static inline uint64_t demand_missing(const struct demand *demand, uint64_t need)
{
    return need > demand->room + demand->deficit ? need - demand->room : demand->deficit;
}

struct demand demand_of(const struct report *report, const struct ledger *ledger,
                        const struct told_failure *told);

#endif
