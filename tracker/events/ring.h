/* A queue of events from many producers to one consumer, with no lock.
 *
 * A producer claims a position with one fetch-and-add and fills the slot; the slot's tag then says
 * which position it holds. The consumer never writes to a slot. Nothing is dropped: a producer
 * that is a whole ring ahead waits. */
#ifndef TRACKER_EVENTS_RING_H
#define TRACKER_EVENTS_RING_H

#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

#include "tracker/events/event.h"

enum {
    RING_LOOKAHEAD = 8
};

struct ring_slot {
    _Atomic uint64_t tag; /* the position plus one, once filled */
    struct event event;
};
_Static_assert(sizeof(struct ring_slot) == 64, "producers must not share cache lines");

struct ring {
    alignas(64) _Atomic uint64_t head; /* the next position to claim */

    alignas(64) struct ring_slot *slots;
    uint64_t capacity;
    /* Positions below it may be filled at once. A sleeping consumer lowers it to where it wants
     * to be woken, so one comparison covers both a full ring and the alarm. */
    _Atomic uint64_t open_until;

    alignas(64) _Atomic uint64_t tail; /* positions below it have been consumed */
    _Atomic uint32_t consumer_asleep;
    _Atomic uint32_t producers_waiting;
};

/* Rounds `bytes` down to a power of two. */
bool ring_create(struct ring *ring, size_t bytes);
void ring_destroy(struct ring *ring);

/* Relaxed is enough: the vendor's own locks order two calls that touch one address. */
static inline uint64_t ring_head(const struct ring *ring)
{
    return atomic_load_explicit(&ring->head, memory_order_relaxed);
}

static inline uint64_t ring_claim(struct ring *ring)
{
    return atomic_fetch_add(&ring->head, 1);
}

/* Sequentially consistent with ring_sleep: either the producer sees the lowered bound, or the
 * consumer sees the claim. It also orders the consumer's last read of the slot before our write. */
static inline bool ring_is_open(const struct ring *ring, uint64_t position)
{
    return position < atomic_load(&ring->open_until);
}

bool ring_has_slot(const struct ring *ring, uint64_t position);
/* For a position that was not open: wakes the consumer and waits up to `timeout` for the slot. */
bool ring_await_slot(struct ring *ring, uint64_t position, uint64_t timeout);

/* For plain x86-64 the builtin only asks for a shared copy. */
static inline void prefetch_to_write(const struct ring_slot *slot)
{
#if defined(__x86_64__)
    __asm__ volatile("prefetchw (%0)" : : "r"(slot));
#else
    __builtin_prefetch(slot, 1);
#endif
}

/* `lag` comes apart because copying an event that has only just been written to stalls. */
static inline void ring_fill(struct ring *ring, uint64_t position, const struct event *event,
                             uint32_t lag)
{
    struct ring_slot *slot = &ring->slots[position & (ring->capacity - 1)];

    /* The next claim waits for these stores, so their line had better be here by then. */
    prefetch_to_write(&ring->slots[(position + RING_LOOKAHEAD) & (ring->capacity - 1)]);
    slot->event = *event;
    slot->event.lag = lag;
    /* The consumer that sees the tag must see the event. */
    atomic_store_explicit(&slot->tag, position + 1, memory_order_release);
}

/* The event at a position that has not been released, or NULL while it is not filled. */
static inline const struct event *ring_peek(const struct ring *ring, uint64_t position)
{
    const struct ring_slot *slot = &ring->slots[position & (ring->capacity - 1)];

    return atomic_load_explicit(&slot->tag, memory_order_acquire) == position + 1 ? &slot->event
                                                                                  : NULL;
}

/* The slots that the consumer comes to next are in a producer's cache. */
static inline void ring_prefetch(const struct ring *ring, uint64_t position)
{
    __builtin_prefetch(&ring->slots[(position + RING_LOOKAHEAD) & (ring->capacity - 1)]);
}

/* Gives the slots below `tail` back to the producers. */
void ring_release(struct ring *ring, uint64_t tail);

/* Sleeps until more than `backlog` events wait, until ring_wake, or for `timeout`. */
void ring_sleep(struct ring *ring, uint64_t backlog, uint64_t timeout);
void ring_wake(struct ring *ring);

#endif
