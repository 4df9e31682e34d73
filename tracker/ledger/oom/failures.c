#include "tracker/ledger/oom/failures.h"

#include "tracker/events/marks.h"
#include "tracker/ledger/oom/progress.h"
#include "tracker/ledger/oom/retries.h"
#include "tracker/ledger/oom/scenes.h"
#include "tracker/ledger/totals/devices.h"

/* What a context and its kernels may take, where that was not measured. */
#define GENEROUS_OVERHEAD (UINT64_C(2) << 30)

/* A job that lasts this many nanoseconds more has gone on working. */
#define LONGEST_DOUBT (5 * LONGEST_RETRY)

/* Past the first number of records a site's sizes share one, and past the second its threads do.
 * The rest are kept for new sites. */
enum {
    MOST_BY_SIZE = 64,
    MOST_BY_THREAD = MOST_FAILURES - 64
};

/* A library often retries from another line of its own. */
static bool is_librarys_retry(const struct ledger *ledger, const struct failure *known,
                              const struct event *event, bool is_step)
{
    return known->finality != FINAL && event->flags >> CALLER_SHIFT != CALLER_PROGRAM &&
           (is_step || known->first.size == event->size ||
            (known->tries.size == event->size && known->tries.streak == event->streak &&
             event->streak)) &&
           ledger->catalog &&
           catalog_stack(ledger->catalog, known->stack)->owner ==
               catalog_stack(ledger->catalog, event->stack)->owner;
}

/* The failure whose request this refused one is a smaller try at, or NULL. */
static struct failure *stepped_down_from(struct ledger *ledger, const struct failure *failure,
                                         const struct event *event)
{
    struct failure *latest = NULL;

    vector_each (known, &ledger->oom.failures) {
        if (known->device == event->device && known->finality == failure->finality &&
            known->tries.streak == event->streak &&
            (!latest || known->tries.position > latest->tries.position))
            latest = known;
    }
    return latest && !failure->activity && retries_step_down(ledger, latest, event) ? latest : NULL;
}

/* A record keeps one series of tries, and its last may yet be withdrawn. */
static bool is_in_use(const struct ledger *ledger, const struct failure *known,
                      const struct event *event)
{
    return known->tries.doubt.until || (!known->activity && known->tries.streak != event->streak &&
                                        retries_may_follow(ledger, known));
}

/* The earlier failure that this one is counted with, or NULL. */
static struct failure *find_same(struct ledger *ledger, const struct failure *failure,
                                 const struct event *event, struct failure *above)
{
    bool is_full = ledger->oom.failures.count >= MOST_BY_SIZE;
    struct failure *in_use = NULL;

    if (above && (above->tries.stack == event->stack || is_full ||
                  is_librarys_retry(ledger, above, event, true)))
        return above;
    vector_each (known, &ledger->oom.failures) {
        bool is_alike = known->subject == failure->subject &&
                        (known->first.size == event->size ||
                         (known->tries.size == event->size && known->tries.streak &&
                          known->tries.streak == event->streak));

        if (known->device == event->device && known->activity == failure->activity &&
            known->finality == failure->finality &&
            ((!failure->activity && is_librarys_retry(ledger, known, event, false)) ||
             (known->stack == event->stack && (is_alike || known->finality == FINAL || is_full)))) {
            if (!is_in_use(ledger, known, event))
                return known;
            in_use = known;
        }
    }
    return ledger->oom.failures.count >= MOST_BY_THREAD ? in_use : NULL;
}

/* Refusals with nothing granted between them are told by the first, unless the job has freed
 * something since. So are smaller tries. */
static void follow_scene(struct ledger *ledger, struct failure *known,
                         const struct failure *failure)
{
    const struct scene *last = &known->last;
    bool is_next_try = known->repeats && known->tries.streak &&
                       known->tries.streak == failure->tries.streak &&
                       failure->tries.size < last->size && failure->tries.size <= known->tries.size;
    bool is_unchanged = last->progress.frees == ledger->growth.frees;
    uint64_t work = ledger->growth.work - last->progress.work;
    /* The operators of one call run side by side, and several may fail. */
    bool is_repeat =
        known->repeats &&
        (failure->is_pools ? work < LITTLE_WORK && known->stack == failure->stack
                           : !work && (is_unchanged || failure->tries.size == last->size));
    uint64_t time = is_repeat ? last->time : failure->first.time;

    known->repeats = is_next_try || is_repeat ? known->repeats + 1 : 1;
    if (is_next_try || (is_repeat && is_unchanged))
        return;
    known->last = scene_take(ledger, failure, false);
    known->last.time = time;
}

static void count_again(struct ledger *ledger, struct failure *known, const struct failure *failure)
{
    struct tries tries = failure->tries;
    bool is_repeat = tries.size == known->tries.size && tries.streak == known->tries.streak &&
                     !tries.larger_size;

    follow_scene(ledger, known, failure);
    if (is_repeat) {
        known->tries.count++;
    } else {
        tries.count += tries.first == known->tries.first ? known->tries.count : 0;
        known->tries = tries;
    }
    known->count++;
    known->last_time = ledger->time;
    known->last_position = ledger->events;
}

/* A request of unknown origin may be the program's. */
static bool is_programs(const struct ledger *ledger, const struct event *event)
{
    return event->flags >> CALLER_SHIFT == CALLER_PROGRAM || !ledger->catalog ||
           !catalog_stack(ledger->catalog, event->stack)->owner;
}

static enum role stated_role(const struct event *event)
{
    return event->marks == HINT_WEIGHTS     ? ROLE_WEIGHTS
           : event->marks == HINT_KV_CACHE  ? ROLE_KV_CACHE
           : event->marks == HINT_WORKSPACE ? ROLE_TEMPORARIES
                                            : ROLE_UNKNOWN;
}

static void add_failure(struct ledger *ledger, const struct event *event, enum finality finality,
                        uint64_t time, bool is_second)
{
    struct oom_books *oom = &ledger->oom;
    bool is_request = event->type != EVENT_NO_ROOM;
    struct failure failure = {
        .number = ledger->events + 1,
        .count = 1,
        .last_time = ledger->time,
        .last_position = ledger->events,
        .first.time = time,
        .repeats = 1,
        .tries = {.streak = event->streak,
                  .first = ledger->events,
                  .position = ledger->events,
                  .count = 1,
                  .size = event->size,
                  .time = ledger->time,
                  .frees = ledger->recent_frees.count,
                  .stack = event->stack,
                  .kind = event->kind,
                  .is_second = is_second},
        .stack = event->stack,
        .function = is_request ? 0 : event->name,
        .subject = is_request ? 0 : event->subject,
        .activity = is_request        ? ACTIVITY_REQUEST
                    : event->activity ? event->activity
                                      : ACTIVITY_OTHER,
        .finality = finality,
        .device = event->device,
        .role = stated_role(event),
        .is_frameworks = finality != MAY_RETRY || event->flags & (FLAG_FRAMEWORK | FLAG_TENSOR),
        .is_pools = event->flags & FLAG_OF_POOL,
        .may_be_unchecked = finality == MAY_RETRY && is_programs(ledger, event),
        .may_be_larger = finality == ALLOCATOR_RETRIES && event->flags & FLAG_HANDLE,
    };
    struct failure *above = stepped_down_from(ledger, &failure, event);
    struct failure *same = find_same(ledger, &failure, event, above);

    if (above) {
        failure.tries.first = above->tries.first;
        failure.tries.larger_size = above->tries.size;
        /* It is not to be told while the tries go on. */
        vector_each (known, &oom->failures)
            known->tries.time =
                known->tries.first == failure.tries.first ? ledger->time : known->tries.time;
    }
    oom->latest.position = ledger->events + 1;
    oom->latest.number = same ? same->number : failure.number;
    if (same) {
        count_again(ledger, same, &failure);
        return;
    }
    if (oom->failures.count >= MOST_FAILURES)
        return;
    failure.first = scene_take(ledger, &failure, true);
    failure.first.time = time;
    failure.last = failure.first;
    ledger->out_of_memory |= !vector_push(&oom->failures, failure);
}

/* `taken` is all that the driver says is gone from the device. */
static uint64_t held_by_others(const struct device *device, uint64_t taken)
{
    uint64_t overhead = device->context_count ? device_overhead(device) : 0;
    uint64_t own = device->gauges[RESERVED].current +
                   known_or_zero(overhead == UNKNOWN ? device_rounding(device) : overhead);
    uint64_t doubt = device->capacity / 20 + (overhead == UNKNOWN ? GENEROUS_OVERHEAD : 0);

    return taken > own + doubt ? taken - own : 0;
}

static struct denial refusal_of(const struct device *device, const struct event *event)
{
    bool for_limit = event->flags & FLAG_LIMIT;
    uint64_t taken = for_limit ? 0 : event->total;

    if (event->flags & FLAG_ROOM)
        return (struct denial){.room = device->gauges[RESERVED].current + event->total,
                               .is_fresh = true};
    return (struct denial){.limit = for_limit ? event->limit : 0,
                           .others = held_by_others(device, taken),
                           .room = taken && device->capacity
                                       ? device->gauges[RESERVED].current +
                                             bytes_less(device->capacity, taken)
                                       : UNKNOWN,
                           .is_fresh = true};
}

/* Takes back the last `count` of a failure's refusals, which began at a position. */
static void withdraw(struct ledger *ledger, struct failure *failure, uint64_t count, uint64_t since)
{
    struct oom_books *oom = &ledger->oom;

    if (oom->withdrawn_at != ledger->events + 1)
        oom->withdrawal_count = 0;
    oom->withdrawn_at = ledger->events + 1;
    if (oom->withdrawal_count < MOST_FAILURES)
        oom->withdrawals[oom->withdrawal_count++] =
            (struct withdrawal){failure->number, since, count, failure->device};
    failure->count -= count;
    failure->repeats = bytes_less(failure->repeats, count);
    failure->tries = (struct tries){.first = UNKNOWN};
}

/* Keeps the order, so that the first failure stays first. */
static void drop_withdrawn(struct oom_books *oom)
{
    size_t kept = 0;

    oom->has_doubts = false;
    vector_each (failure, &oom->failures) {
        oom->has_doubts |= failure->tries.doubt.until != 0;
        if (failure->count && failure != &oom->failures.items[kept++])
            oom->failures.items[kept - 1] = *failure;
    }
    oom->failures.count = kept;
}

static void withdraw_tries(struct ledger *ledger, struct failure *failure)
{
    withdraw(ledger, failure, failure->tries.count, failure->tries.first);
}

static void settle_doubts(struct ledger *ledger)
{
    vector_each (failure, &ledger->oom.failures) {
        if (failure->tries.doubt.until)
            withdraw_tries(ledger, failure);
    }
    drop_withdrawn(&ledger->oom);
}

/* Each try of the allocator's at one request takes the place of the one before. */
static void refuse_allocator(struct ledger *ledger, struct event event)
{
    uint64_t pages = ledger->devices[event.device]->never_mapped_bytes, time = ledger->time;
    bool is_second = false;

    /* An expandable segment is refused one page: what it got first is all that shows of the
     * request. */
    if (event.flags & FLAG_HANDLE && pages)
        event.size = pages;
    vector_each (failure, &ledger->oom.failures) {
        if (failure->finality == ALLOCATOR_RETRIES && failure->tries.streak == event.streak &&
            failure->device == event.device &&
            (!failure->tries.is_second || failure->tries.size == event.size)) {
            time = failure->tries.is_second ? failure->last.time : time;
            is_second = true;
            withdraw_tries(ledger, failure);
        }
    }
    drop_withdrawn(&ledger->oom);
    add_failure(ledger, &event, ALLOCATOR_RETRIES, time, is_second);
}

void failures_add(struct ledger *ledger, const struct event *event)
{
    struct device *device = device_open(ledger, event->device);

    if (!device || !(event->flags & FLAG_OUT_OF_MEMORY))
        return;
    if (ledger->oom.failures.count >= MOST_BY_THREAD)
        settle_doubts(ledger);
    device->refusal = refusal_of(device, event);
    if (event->flags & FLAG_OF_POOL)
        return;
    if (!(event->flags & FLAG_FRAMEWORK && device->has_tensors))
        add_failure(ledger, event, MAY_RETRY, ledger->time, false);
    else if (event->streak)
        refuse_allocator(ledger, *event);
    if (event->flags & FLAG_TENSOR && !event->streak)
        ledger->oom.gave_up = ledger->events;
}

void failures_succeeded(struct ledger *ledger, const struct event *event)
{
    bool by_framework = event->flags & (FLAG_FRAMEWORK | FLAG_TENSOR);

    vector_each (failure, &ledger->oom.failures) {
        const struct doubt *doubt = &failure->tries.doubt;

        /* A job that is cleaning up after an error frees, but does not allocate again. */
        if (doubt->until && (doubt->was_given_back || ledger->time > doubt->until))
            withdraw_tries(ledger, failure);
        if (failure->count && failure->device == event->device && failure->finality == MAY_RETRY &&
            !failure->activity && failure->first.size == event->size &&
            failure->is_frameworks == by_framework &&
            (failure->stack == event->stack || ledger->time - failure->last_time <= LONGEST_RETRY))
            withdraw(ledger, failure, failure->count, 0);
    }
    drop_withdrawn(&ledger->oom);
}

/* A context on another device counts once it is used: a guard that only restores the current device
 * can make one too. */
static bool moved_elsewhere(const struct ledger *ledger, const struct failure *failure,
                            const struct event *event)
{
    const struct device *other = ledger->devices[event->device];

    return failure->activity == ACTIVITY_CONTEXT && event->device != DEVICE_PINNED && other &&
           !other->calls.alloc && other->backend == ledger->devices[failure->device]->backend &&
           (!other->context_count || other->contexts[0].time >= failure->first.time);
}

static void make_good(struct ledger *ledger, const struct failure *latest, const struct event *fit)
{
    bool is_sure = !latest->may_be_unchecked || retries_are_a_loop(ledger, latest, fit);
    uint64_t first = latest->tries.first;

    vector_each (failure, &ledger->oom.failures) {
        if (failure->tries.first != first)
            continue;
        if (is_sure)
            withdraw_tries(ledger, failure);
        else
            failure->tries.doubt = (struct doubt){ledger->time + LONGEST_DOUBT, fit->size, false};
    }
}

static void judge_grant(struct ledger *ledger, const struct event *event)
{
    struct failure *latest = NULL;

    vector_each (failure, &ledger->oom.failures) {
        if (failure->tries.streak != event->streak)
            continue;
        if (moved_elsewhere(ledger, failure, event) || retries_served(ledger, failure, event))
            withdraw_tries(ledger, failure);
        else if (!failure->activity && failure->device == event->device &&
                 (!latest || failure->tries.position > latest->tries.position))
            latest = failure;
    }
    if (latest && retries_fit(ledger, latest, event))
        make_good(ledger, latest, event);
    else if (latest &&
             (latest->tries.ratio_beside = retries_ratio_beside(ledger, latest, event)) > 0)
        return;
    /* Blocks of one role are made again together, one on each device. */
    vector_each (failure, &ledger->oom.failures) {
        if (failure->tries.streak == event->streak &&
            (!failure->role || failure->device == event->device))
            failure->tries.streak = 0;
    }
}

void failures_retried(struct ledger *ledger, const struct event *event)
{
    vector_each (failure, &ledger->oom.failures) {
        if (event->activity && failure->activity == event->activity &&
            failure->subject == event->subject && failure->device == event->device)
            withdraw(ledger, failure, failure->count, 0);
    }
    if (!event->activity && event->streak)
        judge_grant(ledger, event);
    else if (!event->activity)
        settle_doubts(ledger);
    drop_withdrawn(&ledger->oom);
}

/* A pool sizes itself by what the driver says is free, and then never asks again. So a neighbour or
 * MEMTRACK_LIMIT may be behind a limit of its own. */
static void note_pools_limit(struct device *device, const struct event *event)
{
    uint64_t cap = (uint64_t)event->cap_in_mebibytes << 20;

    if (cap && event->size > bytes_less(cap, device->gauges[ALLOCATED].current))
        device->refusal = (struct denial){.limit = cap};
    else if (event->limit)
        device->refusal =
            (struct denial){.pool_limit = event->limit, .others = device->usage.others};
}

void failures_gave_up(struct ledger *ledger, const struct event *event)
{
    struct device *device = device_open(ledger, event->device);
    uint64_t time = ledger->time;

    if (!device)
        return;
    vector_each (failure, &ledger->oom.failures) {
        if (failure->device != event->device || !failure->is_frameworks ||
            failure->finality == FINAL)
            continue;
        /* An alert knows a failure by its time, and may have told of this one. */
        time = failure->tries.is_second ? failure->last.time : time;
        withdraw(ledger, failure, failure->count, 0);
    }
    drop_withdrawn(&ledger->oom);
    if (event->flags & FLAG_OF_POOL && !device->refusal.is_fresh)
        note_pools_limit(device, event);
    add_failure(ledger, event, FINAL, time, false);
    device->refusal = (struct denial){0};
    /* A library may catch the error, and ask for a smaller workspace. */
    if (!event->streak)
        ledger->oom.gave_up = ledger->events;
}

void failures_free(struct oom_books *oom)
{
    vector_free(&oom->failures);
    vector_free(&oom->step_sizes.accounts);
    for (size_t i = 0; i < COUNT_OF(oom->snapshots); i++) {
        vector_free(&oom->snapshots[i].accounts);
        vector_free(&oom->snapshots[i].idle.rows);
        vector_free(&oom->snapshots[i].roles.rows);
        vector_free(&oom->snapshots[i].holders.rows);
    }
}

bool failures_ran_out_on(const struct ledger *ledger, uint8_t device)
{
    vector_each (failure, &ledger->oom.failures) {
        if (failure->device == device)
            return true;
    }
    return false;
}

uint64_t failures_number_of_last_event(const struct ledger *ledger)
{
    return ledger->oom.latest.position == ledger->events ? ledger->oom.latest.number : 0;
}

size_t failures_withdrawn_by_last_event(const struct ledger *ledger, const struct withdrawal **list)
{
    *list = ledger->oom.withdrawals;
    return ledger->oom.withdrawn_at == ledger->events ? ledger->oom.withdrawal_count : 0;
}
