#include "tracker/ledger/oom/progress.h"

#include "tracker/base/os.h"

enum {
    /* A handler that logs a figure for each weight does less than this. */
    MUCH_WORK = 1000,
    /* A loop reads some result before it has loaded so many batches. */
    LONGEST_DEFERRAL = 10000,
    /* A fifth of the refused size is comparable, within these bounds. */
    LEAST_COMPARABLE = 32 << 20,
    MOST_COMPARABLE = 256 << 20
};
#define LONG_AT_WORK (10 * SECOND)
#define LONG_LIFE (30 * SECOND)

struct milestone progress_now(const struct ledger *ledger)
{
    return (struct milestone){ledger->growth.work,
                              ledger->growth.frees,
                              ledger->phases.passes,
                              ledger->steps,
                              ledger->growth.progress.launches,
                              UNKNOWN};
}

uint64_t progress_granted(const struct ledger *ledger)
{
    uint64_t bytes = 0;

    vector_each (account, &ledger->accounts)
        bytes += account->key.device == DEVICE_PINNED ? 0 : account->turnover;
    return bytes;
}

static uint32_t innermost_frame(const struct ledger *ledger, uint32_t id)
{
    const struct stack *stack = ledger->catalog ? catalog_stack(ledger->catalog, id) : NULL;

    return stack && stack->count ? stack->frames[0] : 0;
}

uint64_t progress_granted_alike(const struct ledger *ledger, const struct failure *failure)
{
    uint32_t frame = innermost_frame(ledger, failure->stack);
    uint64_t bytes = 0;

    vector_each (account, &ledger->accounts) {
        if (account->key.device == failure->device &&
            innermost_frame(ledger, account->key.stack) == frame)
            bytes += account->turnover;
    }
    return bytes;
}

bool progress_rules_out_deferred_error(const struct ledger *ledger, const struct failure *failure)
{
    const struct scene *scene = &failure->last;

    return progress_granted_alike(ledger, failure) - scene->granted_alike >= scene->size / 5 ||
           ledger->growth.work - scene->progress.work >= LONGEST_DEFERRAL;
}

/* An inferred step also ends when an error unwinds the job, but a pass does not. */
bool progress_has_stepped(const struct ledger *ledger, const struct milestone *since)
{
    return ledger->phases.passes > since->passes ||
           (ledger->step_source == STEPS_MARKED && ledger->steps > since->steps);
}

static bool got_comparable(const struct ledger *ledger, const struct scene *scene)
{
    uint64_t enough = scene->size / 5;

    enough = enough < LEAST_COMPARABLE ? LEAST_COMPARABLE : enough;
    enough = enough > MOST_COMPARABLE ? MOST_COMPARABLE : enough;
    return scene->progress.granted != UNKNOWN &&
           progress_granted(ledger) - scene->progress.granted >= enough;
}

/* A program took some other block, and ran kernels. A framework does so just to save its state. */
static bool fell_back(const struct ledger *ledger, const struct failure *failure, uint64_t work)
{
    uint64_t launches = ledger->growth.progress.launches - failure->last.progress.launches;

    return !failure->is_frameworks && launches && work > launches;
}

bool progress_got_past(const struct ledger *ledger, const struct failure *failure,
                       uint64_t ended_well)
{
    const struct scene *scene = &failure->last;
    const struct device *device = ledger->devices[failure->device];
    uint64_t work = ledger->growth.work - scene->progress.work;

    if (progress_has_stepped(ledger, &scene->progress) || work >= MUCH_WORK ||
        ended_well > failure->last_time + LONG_LIFE)
        return true;
    if (work < LITTLE_WORK)
        return ended_well && work &&
               (got_comparable(ledger, scene) || fell_back(ledger, failure, work) ||
                device->gauges[ALLOCATED].rise_time > failure->last_time + LONG_AT_WORK);
    return ended_well || ledger->time > failure->last_time + LONG_AT_WORK ||
           got_comparable(ledger, scene);
}
