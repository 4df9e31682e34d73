#include <sched.h>

#include "tests/unit/events.h"
#include "tests/unit/unit.h"
#include "tracker/base/os.h"
#include "tracker/events/ring.h"

enum {
    STEPS = 4000,
    EACH = 3000
};

static struct ring ring;

static void create(size_t slots)
{
    ring = (struct ring){0};
    expect(ring_create(&ring, slots * sizeof(struct ring_slot)));
    expect_equal(ring.capacity, slots);
}

static void behaves_as_a_queue(void)
{
    uint64_t queue[STEPS] = {0}; /* by position; 0 until filled */
    uint64_t head = 0, tail = 0, slots = 2u << random_below(4);

    create(slots);
    for (unsigned step = 0; step < STEPS; step++) {
        uint64_t position = tail + random_below(head - tail + 1);
        bool has_slot = position < tail + slots;

        expect_equal(ring_is_open(&ring, position), has_slot);
        if (one_in(3) && head < tail + 2 * slots) {
            expect_equal(ring_claim(&ring), head++);
        } else if (one_in(4)) {
            for (; tail < position && queue[tail]; tail++)
                expect_equal(ring_peek(&ring, tail)->size, queue[tail]);
            ring_release(&ring, tail);
        } else if (position < head && has_slot && !queue[position]) {
            expect(!ring_peek(&ring, position));
            queue[position] = random_word() | 1;
            ring_fill(&ring, position, &ALLOC(1, position, queue[position]), 0);
        }
        expect_equal(ring_head(&ring), head);
    }
    expect(tail > 2 * slots);
    ring_destroy(&ring);
}

START_TEST(matches_a_plain_queue)
{
    for_seeds(50, behaves_as_a_queue);
}
END_TEST

static void push(struct event event)
{
    uint64_t position = ring_claim(&ring);

    if (!ring_is_open(&ring, position)) {
        while (!ring_await_slot(&ring, position, TIMEOUT_STEP))
            continue;
    }
    ring_fill(&ring, position, &event, 0);
}

static void produce(unsigned number)
{
    for (uint64_t i = 0; i < EACH; i++)
        push(ALLOC(number, i, ~i));
}

START_TEST(keeps_each_producers_order_through_a_tiny_ring)
{
    uint64_t next[CREW] = {0};
    struct crew crew;

    create(4);
    crew_start(&crew, produce);
    for (uint64_t position = 0; position < CREW * EACH; position++) {
        const struct event *event;

        while (!(event = ring_peek(&ring, position)))
            ring_sleep(&ring, 0, FOREVER);
        expect(event->device < CREW);
        expect_equal(event->address, next[event->device]++);
        expect_equal(event->size, ~event->address);
        ring_release(&ring, position + 1);
    }
    crew_join(&crew);
    expect_equal(ring_head(&ring), CREW * EACH);
}
END_TEST

enum {
    BACKLOG = 3
};

static void *sleep_once(void *unused)
{
    ring_sleep(&ring, BACKLOG, FOREVER);
    return unused;
}

static pthread_t start_sleeper(void)
{
    pthread_t sleeper;

    create(16);
    ck_assert_int_eq(pthread_create(&sleeper, NULL, sleep_once, NULL), 0);
    while (ring_is_open(&ring, BACKLOG))
        sched_yield();
    return sleeper;
}

START_TEST(alarm_rings_only_past_the_backlog)
{
    pthread_t sleeper = start_sleeper();

    for (unsigned i = 0; i < BACKLOG; i++)
        push(FREE(i));
    ck_assert(ring.consumer_asleep);
    push(FREE(BACKLOG));
    pthread_join(sleeper, NULL);
    ck_assert(ring_is_open(&ring, 15) && !ring_is_open(&ring, 16));
}
END_TEST

START_TEST(alarm_outlasts_another_threads_release)
{
    pthread_t sleeper = start_sleeper();

    push(FREE(0));
    ring_release(&ring, 1);
    ck_assert(!ring_is_open(&ring, BACKLOG));
    ring_wake(&ring);
    pthread_join(sleeper, NULL);
    ck_assert(ring_is_open(&ring, 16));
}
END_TEST

START_TEST(full_ring_has_no_slot_until_a_release)
{
    create(2);
    push(FREE(0));
    push(FREE(1));
    ck_assert(!ring_await_slot(&ring, ring_claim(&ring), MILLISECOND));
    ring_release(&ring, 1);
    ck_assert(ring_await_slot(&ring, 2, FOREVER));
}
END_TEST

SUITE("ring", matches_a_plain_queue, keeps_each_producers_order_through_a_tiny_ring,
      alarm_rings_only_past_the_backlog, alarm_outlasts_another_threads_release,
      full_ring_has_no_slot_until_a_release)
