/* Moves events from the ring into the ledger. Its thread does nothing else and takes no lock but
 * the ledger's, since producers wait for it while they hold locks of their own.
 *
 * Whoever holds the ledger's lock is the ring's consumer. So a thread that wants exact figures
 * drains the ring itself, and so do producers in a process where our thread could not start. */
#ifndef TRACKER_REPORTER_H
#define TRACKER_REPORTER_H

#include <sys/types.h>

#include "tracker/base/os.h"
#include "tracker/events/ring.h"
#include "tracker/trace/recorder.h"

/* A producer that takes this long over one slot has died or jumped out of a signal handler.
 * Waiting for ever would stop the job once the ring is full. */
#define PRODUCER_TIMEOUT (5 * SECOND)

struct reporter {
    struct ring ring;
    pid_t pid;
    pthread_t thread;
    _Atomic bool has_thread;
    _Atomic bool
        is_dying; /* a signal may have stopped a producer for good, and waits for a report */
    _Atomic bool suspects_growth; /* for a thread of the job to take up */
    _Atomic uint32_t visitors;    /* threads that want the lock; the reporter lets them go first */

    pthread_mutex_t lock;
    struct ledger ledger;
    struct recorder recorder;
    uint64_t suspicions; /* the ledger's count, as last seen */
    uint64_t stalled_at; /* the unfilled position that `stall` is running out for, plus one */
    struct timeout stall;
};

/* `reporter` starts as all zeros. False when there is no memory for the ring. */
bool reporter_create(struct reporter *reporter, size_t ring_bytes);
void reporter_start_thread(struct reporter *reporter);
void reporter_stop_thread(struct reporter *reporter);

/* For a position that was not open: the ring is full, or its thread wants to be woken. */
void reporter_fill_slowly(struct reporter *reporter, uint64_t position, const struct event *event,
                          uint32_t lag);

/* `began` is the ring's head as read before the vendor was called. */
static inline void reporter_publish(struct reporter *reporter, struct event *event, uint64_t began)
{
    uint64_t position = ring_claim(&reporter->ring);
    uint32_t lag = position - began > UINT32_MAX ? UINT32_MAX : (uint32_t)(position - began);

    if (ring_is_open(&reporter->ring, position))
        ring_fill(&reporter->ring, position, event, lag);
    else
        reporter_fill_slowly(reporter, position, event, lag);
}

/* Locks the ledger, with every event published so far applied. A slot that stays unfilled for
 * `timeout` counts as lost. The caller must be in a signal guard. */
struct ledger *reporter_lock(struct reporter *reporter, uint64_t timeout);
void reporter_unlock(struct reporter *reporter);

#endif
