#include "tracker/events/ring.h"

#include "tracker/base/memory.h"
#include "tracker/base/os.h"

bool ring_create(struct ring *ring, size_t bytes)
{
    uint64_t capacity = 2;

    while (capacity <= bytes / sizeof *ring->slots / 2)
        capacity *= 2;
    ring->slots = memory_get_prefaulted(capacity * sizeof *ring->slots);
    if (!ring->slots)
        return false;
    ring->capacity = capacity;
    ring->open_until = capacity;
    return true;
}

void ring_destroy(struct ring *ring)
{
    memory_put(ring->slots, ring->capacity * sizeof *ring->slots);
    ring->slots = NULL;
}

bool ring_has_slot(const struct ring *ring, uint64_t position)
{
    return position < ring->tail + ring->capacity;
}

bool ring_await_slot(struct ring *ring, uint64_t position, uint64_t timeout)
{
    ring_wake(ring);
    if (ring_has_slot(ring, position))
        return true;
    /* Raised before the second look, so that a release in between clears it and ends the wait. */
    ring->producers_waiting = 1;
    if (!ring_has_slot(ring, position))
        futex_wait(&ring->producers_waiting, 1, timeout);
    return ring_has_slot(ring, position);
}

void ring_release(struct ring *ring, uint64_t tail)
{
    ring->tail = tail;
    /* A sleeping reporter's alarm stays set while another thread drains in its place. */
    if (!ring->consumer_asleep)
        ring->open_until = tail + ring->capacity;
    if (ring->producers_waiting && atomic_exchange(&ring->producers_waiting, 0))
        futex_wake(&ring->producers_waiting);
}

void ring_sleep(struct ring *ring, uint64_t backlog, uint64_t timeout)
{
    uint64_t alarm = ring->tail + backlog;

    ring->consumer_asleep = 1;
    ring->open_until = alarm;
    if (ring->head <= alarm)
        futex_wait(&ring->consumer_asleep, 1, timeout);
    ring->consumer_asleep = 0;
    ring->open_until = ring->tail + ring->capacity;
}

void ring_wake(struct ring *ring)
{
    if (ring->consumer_asleep && atomic_exchange(&ring->consumer_asleep, 0))
        futex_wake(&ring->consumer_asleep);
}
