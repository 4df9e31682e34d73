#include "tools/whatif/remedies.h"

#include <limits.h>
#include <stdio.h>

#include "tools/whatif/edits.h"
#include "tracker/base/sort.h"
#include "tracker/ledger/books/totals.h"

#define NAME(scenario, ...) snprintf((scenario)->name, sizeof(scenario)->name, __VA_ARGS__)

enum {
    /* In hundredths of the recorded batch. */
    SMALLEST_BATCH = 1,
    LARGEST_BATCH = 400,
    MOST_SHARDS = 8
};

static int best_first(const void *first, const void *second)
{
    const struct scenario *a = first, *b = second;

    return a->verdict != b->verdict ? ORDER(a->verdict, b->verdict)
                                    : ORDER(a->reserved, b->reserved);
}

static void add(struct remedies *remedies, const char *name, const char *refusal,
                const struct scenario *scenario)
{
    if (refusal)
        remedies->left_out[remedies->left_out_count++] = (struct omission){name, refusal};
    else
        remedies->tried[remedies->tried_count++] = *scenario;
}

/* Another value of a setting that is in use is no remedy that anyone has overlooked. */
static void try_settings(struct remedies *remedies, const struct subject *subject)
{
    const struct allocator_settings *used = &subject->script->settings;
    bool rounds = used->divisions[DIVISION_INTERVALS - 1] > 1,
         limits = used->max_split != UINT64_MAX;
    const char *const settings[] = {
        used->is_expandable ? NULL : "expandable_segments:True",
        rounds ? NULL : "roundup_power2_divisions:4",
        rounds ? NULL : "roundup_power2_divisions:16",
        limits ? NULL : "max_split_size_mb:128",
        limits ? NULL : "max_split_size_mb:512",
    };
    struct scenario best = {.verdict = VERDICT_FAILS, .reserved = UINT64_MAX}, scenario, now;

    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        if (!settings[i])
            continue;
        scenario_try(&scenario, subject, &(struct change){.allocator = settings[i]});
        NAME(&scenario, "%s", settings[i]);
        best = best_first(&scenario, &best) < 0 ? scenario : best;
    }
    if (used->is_expandable || rounds || limits)
        scenario_try(&now, subject, &(struct change){0});
    add(remedies, "another allocator setting",
        (used->is_expandable || rounds || limits) && best_first(&best, &now) >= 0
            ? "the one in use is the best"
            : NULL,
        &best);
}

static const char *try_batch(struct scenario *scenario, const struct subject *subject,
                             unsigned hundredths)
{
    const char *refusal =
        scenario_try(scenario, subject, &(struct change){.batch = hundredths / 100.0});

    NAME(scenario, "batch x%g%s", hundredths / 100.0, subject->ran_out ? " at most" : "");
    return refusal;
}

/* To within a twentieth, which is the error. With no card to fill, it is half. */
static void try_batches(struct remedies *remedies, const struct subject *subject)
{
    unsigned low = SMALLEST_BATCH, high = subject->ran_out ? 99 : LARGEST_BATCH;
    struct scenario best, scenario;
    const char *refusal = try_batch(&best, subject, high);

    if (!refusal && best.verdict == VERDICT_NO_CAPACITY)
        try_batch(&best, subject, 50);
    else if (!refusal && best.verdict > VERDICT_GETS_PAST)
        try_batch(&best, subject, low);
    else
        low = high;
    while (!refusal && best.verdict <= VERDICT_GETS_PAST && high - low > 1 + low / 20) {
        unsigned middle = (low + high) / 2;

        try_batch(&scenario, subject, middle);
        *(scenario.verdict <= VERDICT_GETS_PAST ? &low : &high) = middle;
        best = low == middle ? scenario : best;
    }
    add(remedies, "another batch", refusal, &best);
}

static void try_edit(struct remedies *remedies, const struct subject *subject, const char *name,
                     edit_function *edit)
{
    struct scenario scenario;
    const char *refusal = scenario_try(&scenario, subject, &(struct change){.edit = edit});

    NAME(&scenario, "%s", name);
    add(remedies, name, refusal, &scenario);
}

/* A trace does not show when a layer would let go of what its graph kept. So it is tried from the
 * earliest to the latest, and the middle is given if that is near enough to them all. */
static void try_checkpointing(struct remedies *remedies, const struct subject *subject)
{
    static const unsigned uses[] = {1, 3, 5, UINT_MAX};
    struct scenario low, high, scenario;
    const char *refusal = NULL;
    bool agree = true;

    for (size_t i = 0; i < COUNT_OF(uses); i++) {
        struct change change = {.edit = edit_to_checkpoint, .amount = uses[i]};

        if ((refusal = scenario_try(&scenario, subject, &change)))
            break;
        agree &= !i || scenario.verdict == high.verdict;
        low = !i || scenario.reserved < low.reserved ? scenario : low;
        high = !i || scenario.reserved > high.reserved ? scenario : high;
    }
    if (!refusal) {
        scenario.reserved = larger_of((low.reserved + high.reserved) / 2, scenario.allocated);
        scenario.verdict = agree ? scenario.verdict : VERDICT_TOO_CLOSE;
        if ((double)(scenario.reserved - low.reserved) > scenario.error * (double)low.reserved)
            refusal = "its peak depends too much on when a layer lets its tensors go";
    }
    NAME(&scenario, "checkpointing");
    add(remedies, "checkpointing", refusal, &scenario);
}

/* The fewest devices that would do. */
static void try_sharding(struct remedies *remedies, const struct subject *subject)
{
    struct change change = {.edit = edit_to_shard, .amount = 1};
    struct scenario scenario;
    const char *refusal;

    do {
        change.amount *= 2;
        refusal = scenario_try(&scenario, subject, &change);
        NAME(&scenario, "sharding over %u devices", change.amount);
    } while (!refusal && scenario.verdict > VERDICT_GETS_PAST && change.amount < MOST_SHARDS);
    add(remedies, "sharding", refusal, &scenario);
}

void remedies_try(struct remedies *remedies, const struct subject *subject)
{
    *remedies = (struct remedies){0};
    try_settings(remedies, subject);
    try_batches(remedies, subject);
    try_edit(remedies, subject, "bf16", edit_to_bf16);
    try_checkpointing(remedies, subject);
    try_edit(remedies, subject, "8-bit optimizer", edit_to_8bit_optimizer);
    try_sharding(remedies, subject);
    sort(remedies->tried, remedies->tried_count, sizeof *remedies->tried, best_first);
}
