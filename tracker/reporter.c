#include "tracker/reporter.h"

#include <errno.h>
#include <unistd.h>

#include "tracker/ledger/ledger.h"

enum {
    BATCH = 1024
};
#define DOZE (20 * MILLISECOND)
#define IDLE SECOND
#define TIMEOUT_WHEN_DYING (300 * MILLISECOND)
#define RETRY (MILLISECOND / 5)

static bool producer_is_gone(struct reporter *reporter, uint64_t position, uint64_t timeout)
{
    if (reporter->is_dying && timeout > TIMEOUT_WHEN_DYING)
        timeout = TIMEOUT_WHEN_DYING;
    if (reporter->stalled_at != position + 1) {
        reporter->stalled_at = position + 1;
        reporter->stall = timeout_of(timeout);
    } else if (reporter->stall.left > timeout) {
        reporter->stall.left = timeout;
    }
    return !timeout_remains(&reporter->stall);
}

static void apply(struct reporter *reporter, const struct event *event)
{
    ledger_apply(&reporter->ledger, event);
    if (reporter->recorder.codec)
        recorder_add(&reporter->recorder, &reporter->ledger, event);
}

/* Applies one batch, with the lock held. False when there was nothing to apply. */
static bool drain(struct reporter *reporter, uint64_t timeout)
{
    struct ring *ring = &reporter->ring;
    uint64_t start = ring->tail, position = start;
    uint64_t end = start + (ring->capacity / 2 < BATCH ? ring->capacity / 2 : BATCH);

    for (const struct event *event; position < end && (event = ring_peek(ring, position));
         position++) {
        ring_prefetch(ring, position);
        apply(reporter, event);
    }
    if (position == start) {
        if (ring->head == start || !producer_is_gone(reporter, start, timeout))
            return false;
        apply(reporter, &(struct event){.type = EVENT_LOST});
        position++;
    }
    ring_release(ring, position);
    if (reporter->suspicions != reporter->ledger.growth.suspicions) {
        reporter->suspicions = reporter->ledger.growth.suspicions;
        reporter->suspects_growth = true;
    }
    recorder_notify(&reporter->recorder);
    return true;
}

/* Never waits for the lock: its holder may be waiting for the caller's own slot. */
static bool drain_locked(struct reporter *reporter)
{
    bool drained;

    if (pthread_mutex_trylock(&reporter->lock))
        return false;
    drained = drain(reporter, PRODUCER_TIMEOUT);
    pthread_mutex_unlock(&reporter->lock);
    return drained;
}

static void *run(void *argument)
{
    struct reporter *reporter = argument;
    struct ring *ring = &reporter->ring;

    while (reporter->has_thread) {
        uint64_t start = ring->tail;
        bool flowing;

        /* Up to the head as it is now: chasing the producers would fight for their cache lines. */
        for (uint64_t head = ring->head; ring->tail < head && reporter->has_thread;) {
            if (reporter->visitors || !drain_locked(reporter))
                nap(RETRY);
        }
        flowing = ring->tail != start;
        ring_sleep(ring, flowing ? ring->capacity / 2 : 0, flowing ? DOZE : IDLE);
    }
    return NULL;
}

bool reporter_create(struct reporter *reporter, size_t ring_bytes)
{
    reporter->pid = getpid();
    return ring_create(&reporter->ring, ring_bytes);
}

void reporter_start_thread(struct reporter *reporter)
{
    reporter->has_thread = true;
    if (!thread_start(&reporter->thread, "memtrack-ledger", run, reporter))
        reporter->has_thread = false;
}

void reporter_stop_thread(struct reporter *reporter)
{
    if (!atomic_exchange(&reporter->has_thread, false))
        return;
    ring_wake(&reporter->ring);
    pthread_join(reporter->thread, NULL);
}

/* The slot is filled before any system call where it can be: a fatal signal is handled as a call
 * returns, and would find the event missing. */
void reporter_fill_slowly(struct reporter *reporter, uint64_t position, const struct event *event,
                          uint32_t lag)
{
    int saved = errno;
    bool ours = true;

    while (
        !ring_has_slot(&reporter->ring, position) &&
        !ring_await_slot(&reporter->ring, position, reporter->has_thread ? TIMEOUT_STEP : RETRY)) {
        /* A child made without libc's fork has a copy of the ring and nobody to drain it. */
        ours = getpid() == reporter->pid;
        if (!ours)
            break;
        if (!reporter->has_thread) {
            struct signal_guard signal_guard;

            signal_guard_enter(&signal_guard);
            drain_locked(reporter);
            signal_guard_leave(&signal_guard);
        }
    }
    if (ours && position >= reporter->ring.tail)
        ring_fill(&reporter->ring, position, event, lag);
    ring_wake(&reporter->ring);
    errno = saved;
}

struct ledger *reporter_lock(struct reporter *reporter, uint64_t timeout)
{
    uint64_t head = reporter->ring.head;

    reporter->visitors++;
    pthread_mutex_lock(&reporter->lock);
    reporter->visitors--;
    while (reporter->ring.tail < head) {
        if (!drain(reporter, timeout))
            nap(RETRY);
    }
    return &reporter->ledger;
}

void reporter_unlock(struct reporter *reporter)
{
    pthread_mutex_unlock(&reporter->lock);
}
