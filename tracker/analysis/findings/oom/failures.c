#include "tracker/analysis/findings/oom/failures.h"

#include "tracker/analysis/findings/oom/oom.h"

bool oom_forgives_tries(const struct report *report, const struct failure *failure)
{
    const struct process *process = &report->process;
    bool ended_badly = process->end == END_EXIT
                           ? process->has_failed
                           : process->end == END_SIGNAL && !process->is_dismissed;

    return failure->tries.doubt.until &&
           (!ended_badly || report->stops_early || process->duration > failure->tries.doubt.until);
}

/* A runtime tries again for its context in every call, so all those lines have one cause. */
static bool share_a_finding(const struct failure *one, const struct failure *other)
{
    bool is_context = one->activity == ACTIVITY_CONTEXT;

    return one->device == other->device && is_context == (other->activity == ACTIVITY_CONTEXT) &&
           (is_context || one->stack == other->stack);
}

const struct failure *oom_first_at_site(const struct report *report, const struct ledger *ledger,
                                        const struct failure *failure, uint64_t *count)
{
    const struct failure *first = NULL;

    *count = 0;
    vector_each (other, &ledger->oom.failures) {
        uint64_t standing =
            other->count - (oom_forgives_tries(report, other) ? other->tries.count : 0);

        if (standing && share_a_finding(failure, other)) {
            first = first ? first : other;
            *count += standing;
        }
    }
    return first == failure ? first : NULL;
}

struct finding oom_finding_of(enum finding_kind kind, const struct failure *failure, uint64_t bytes)
{
    return (struct finding){
        .kind = kind,
        .device = failure->device,
        .bytes = bytes,
        .stack = failure->stack,
        .name = failure->function,
        .facts = {[OOM_REQUEST] = failure->size,
                  [OOM_RESERVED] = failure->reserved,
                  [OOM_CACHED] = failure->cached,
                  [OOM_LARGEST_PIECE] = failure->pieces.largest,
                  [OOM_LIMIT] = failure->limit,
                  [OOM_OTHERS] = failure->others,
                  [OOM_ACTIVITY] = failure->activity,
                  [OOM_IS_PINNED] = failure->device == DEVICE_PINNED,
                  [OOM_MAY_BE_LARGER] = failure->may_be_larger},
    };
}
