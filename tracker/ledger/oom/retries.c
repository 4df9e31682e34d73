#include "tracker/ledger/oom/retries.h"

enum {
    /* Deep stacks are cut, and not at the same frame if their inner ends differ. */
    FRAMES_COMPARED = 64,
    /* The least part of the last try that a next one asks for, in hundredths. Each is a little
     * under a tenth, a quarter or a half, since sizes are rounded. */
    LEAST_REFUSED = 9,
    LEAST_FROM_SAME_LINE = 22,
    LEAST_FROM_ANOTHER_LINE = 45
};

/* A caching allocator rounds a segment up by less than this, but one of SHARED_SEGMENT may be for
 * any tensor.
 */
#define SEGMENT_ROUNDING (UINT64_C(2) << 20)
#define SHARED_SEGMENT (UINT64_C(20) << 20)

/* Pinning takes seconds for tens of gigabytes. */
#define LONGEST_PINNING (30 * LONGEST_RETRY)

enum nearness {
    SAME_LINE,
    SAME_FUNCTION,
    ELSEWHERE
};

/* An allocator's failure and its tensor are reported from different depths of it. */
static uint32_t frames_of_allocator(const struct catalog *catalog, const struct stack *stack)
{
    uint32_t count = stack->vendor_frames;

    while (count < stack->count && stack->caller &&
           catalog_frame(catalog, stack->frames[count]).binary == stack->caller)
        count++;
    return count < stack->count ? count : stack->count;
}

/* Where one frame differs and its callers agree, it is another line of the same function. */
static enum nearness compare(const struct catalog *catalog, const struct failure *failure,
                             uint32_t stack)
{
    const struct stack *both[2];
    uint32_t skipped[2], counts[2], differences = 0;

    if (stack == failure->tries.stack)
        return SAME_LINE;
    if (!catalog)
        return ELSEWHERE;
    for (size_t i = 0; i < 2; i++) {
        both[i] = catalog_stack(catalog, i ? stack : failure->tries.stack);
        skipped[i] = failure->is_frameworks ? frames_of_allocator(catalog, both[i]) : 0;
        counts[i] = both[i]->count - skipped[i];
        counts[i] = counts[i] < FRAMES_COMPARED ? counts[i] : FRAMES_COMPARED;
    }
    if (counts[0] != counts[1] || both[0]->owner != both[1]->owner)
        return ELSEWHERE;
    for (uint32_t i = 0; i < counts[0]; i++)
        differences += both[0]->frames[skipped[0] + i] != both[1]->frames[skipped[1] + i];
    return !differences ? SAME_LINE : differences == 1 ? SAME_FUNCTION : ELSEWHERE;
}

bool retries_is_same_line(const struct ledger *ledger, const struct failure *failure,
                          uint32_t stack)
{
    return compare(ledger->catalog, failure, stack) == SAME_LINE;
}

static double hundredths(uint64_t part, uint64_t whole)
{
    return whole ? 100.0 * (double)part / (double)whole : 0;
}

/* Sizes are rounded, so a loop's ratio is not exact. */
static bool keeps_ratio(const struct tries *tries, const struct event *event, double ratio)
{
    double error = hundredths(event->size, tries->size) - ratio;

    return error > -1 && error < 1;
}

bool retries_may_follow(const struct ledger *ledger, const struct failure *failure)
{
    return failure->tries.streak &&
           (failure_awaits_second_try(failure) ||
            ledger->time - failure->last_time <=
                (failure->device == DEVICE_PINNED ? LONGEST_PINNING : LONGEST_RETRY));
}

static enum nearness nearness_of(const struct ledger *ledger, const struct failure *failure,
                                 const struct event *event)
{
    const struct tries *tries = &failure->tries;

    if (!retries_may_follow(ledger, failure) ||
        (tries->ratio_beside > 0 && !keeps_ratio(tries, event, tries->ratio_beside)))
        return ELSEWHERE;
    return compare(ledger->catalog, failure, event->stack);
}

bool retries_step_down(const struct ledger *ledger, const struct failure *failure,
                       const struct event *event)
{
    return event->streak && event->kind == failure->tries.kind &&
           event->size < failure->tries.size &&
           hundredths(event->size, failure->tries.size) >= LEAST_REFUSED &&
           nearness_of(ledger, failure, event) != ELSEWHERE;
}

bool retries_fit(const struct ledger *ledger, const struct failure *failure,
                 const struct event *event)
{
    const struct tries *tries = &failure->tries;
    enum nearness nearness = nearness_of(ledger, failure, event);
    double part = hundredths(event->size, tries->size);

    /* A framework's error reached its caller, which counts unless that asks for less. */
    if (nearness == ELSEWHERE || event->size > tries->size ||
        (event->kind != tries->kind && !(event->flags & FLAG_FRAMEWORK)) ||
        (event->size == tries->size && failure->finality != MAY_RETRY && !tries->larger_size))
        return false;
    /* A caller that has shown its ratio may keep to it, however steep. */
    return part >= (nearness == SAME_LINE || failure->role ? LEAST_FROM_SAME_LINE
                                                           : LEAST_FROM_ANOTHER_LINE) ||
           (tries->larger_size && part >= 0.9 * hundredths(tries->size, tries->larger_size));
}

bool retries_are_a_loop(const struct ledger *ledger, const struct failure *failure,
                        const struct event *event)
{
    const struct tries *tries = &failure->tries;
    /* With no ratio shown, only the one that every arena uses is known. */
    double ratio = tries->larger_size ? hundredths(tries->size, tries->larger_size) : 90;

    return event->size == tries->size ||
           (nearness_of(ledger, failure, event) == SAME_LINE &&
            (keeps_ratio(tries, event, ratio) || tries->ratio_beside > 0 ||
             tries->larger_size - tries->size == tries->size - event->size));
}

double retries_ratio_beside(const struct ledger *ledger, const struct failure *failure,
                            const struct event *event)
{
    const struct recent_frees *frees = &ledger->recent_frees;

    if (failure->finality != MAY_RETRY || !retries_may_follow(ledger, failure))
        return 0;
    for (uint64_t at = frees->count;
         at > failure->tries.frees && frees->count - at < REMEMBERED_FREES; at--) {
        const struct freed_block *block = &frees->blocks[(at - 1) % REMEMBERED_FREES];

        if (block->allocated_by == event->stack && block->size > event->size &&
            hundredths(event->size, block->size) >= LEAST_REFUSED)
            return hundredths(event->size, block->size);
    }
    return 0;
}

bool retries_served(const struct ledger *ledger, const struct failure *failure,
                    const struct event *event)
{
    const struct tries *tries = &failure->tries;

    if (failure->finality != ALLOCATOR_RETRIES || failure->device != event->device ||
        !(event->flags & FLAG_FRAMEWORK))
        return false;
    /* One refusal alone is final only during a capture, so it gets the benefit of the doubt. */
    return !tries->is_second || event->size + SEGMENT_ROUNDING >= tries->size ||
           (tries->size <= SHARED_SEGMENT &&
            compare(ledger->catalog, failure, event->stack) == SAME_LINE);
}
