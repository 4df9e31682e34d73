#include "tests/unit/events.h"
#include "tests/unit/unit.h"
#include "tracker/analysis/build.h"
#include "tracker/analysis/report.h"
#include "tracker/reporter.h"

enum {
    SLOTS = 64,
    EACH = 2000,
    BYTES = 24
};

/* The reporter thread's own timeout. Finite, so that a producer that is blocked for good shows as
 * a lost event, not as a hang. */
#define AMPLE (5 * SECOND)

static struct reporter reporter;
static _Atomic uint64_t published[CREW];

static void create(void)
{
    ck_assert(reporter_create(&reporter, SLOTS * sizeof(struct ring_slot)));
}

static void publish(struct event event)
{
    reporter_publish(&reporter, &event, ring_head(&reporter.ring));
}

static struct report snapshot(uint64_t timeout)
{
    static const struct catalog catalog;
    static const struct process process;
    struct signal_guard signal_guard;
    struct report report;

    signal_guard_enter(&signal_guard);
    report_build(&report, reporter_lock(&reporter, timeout), &catalog, &process);
    reporter_unlock(&reporter);
    signal_guard_leave(&signal_guard);
    return report;
}

static void produce(unsigned number)
{
    for (uint64_t i = 0; i < EACH; i++) {
        publish(ALLOC(1, number * EACH + i, BYTES));
        published[number]++;
    }
}

static uint64_t published_so_far(void)
{
    uint64_t sum = 0;

    for (unsigned number = 0; number < CREW; number++)
        sum += published[number];
    return sum;
}

static void expect_exact_figures_while_producers_run(void)
{
    struct crew crew;
    uint64_t before;

    crew_start(&crew, produce);
    do {
        struct report report;

        before = published_so_far();
        report = snapshot(AMPLE);
        expect(report.exact);
        expect(report.recorded >= before && report.recorded <= CREW * EACH);
        expect_equal(report.devices.count, report.recorded > 0);
        vector_each (row, &report.devices) {
            expect_equal(row->calls.alloc, report.recorded);
            expect_equal(row->gauges[RESERVED].current, report.recorded * BYTES);
        }
        report_free(&report);
        nap(MILLISECOND);
    } while (before < CREW * EACH);
    crew_join(&crew);
}

START_TEST(is_exact_with_its_thread)
{
    create();
    reporter_start_thread(&reporter);
    ck_assert(reporter.has_thread);
    expect_exact_figures_while_producers_run();
    reporter_stop_thread(&reporter);
}
END_TEST

START_TEST(is_exact_without_its_thread)
{
    create();
    expect_exact_figures_while_producers_run();
}
END_TEST

static void expect_no_need_of_a_visitor(void)
{
    struct crew crew;

    crew_start(&crew, produce);
    crew_join(&crew);
    ck_assert_uint_eq(snapshot(AMPLE).recorded, CREW * EACH);
}

START_TEST(thread_drains_a_full_ring)
{
    create();
    reporter_start_thread(&reporter);
    expect_no_need_of_a_visitor();
    reporter_stop_thread(&reporter);
}
END_TEST

START_TEST(producers_drain_a_full_ring_when_there_is_no_thread)
{
    create();
    expect_no_need_of_a_visitor();
}
END_TEST

START_TEST(unfilled_slot_is_skipped_and_counted)
{
    struct report report;

    create();
    publish(ALLOC(1, 1, 100));
    ring_claim(&reporter.ring);
    publish(ALLOC(1, 2, 20));
    report = snapshot(MILLISECOND);
    ck_assert_uint_eq(report.lost, 1);
    ck_assert_uint_eq(report.recorded, 2);
    ck_assert(!report.exact);
    ck_assert_uint_eq(report.devices.items[0].gauges[RESERVED].current, 120);
}
END_TEST

START_TEST(lag_keeps_a_late_free_from_the_newer_block)
{
    struct event late = FREE(1);
    struct report report;
    uint64_t began;

    create();
    publish(ALLOC(1, 1, 100));
    began = ring_head(&reporter.ring);
    publish(ALLOC(1, 1, 20));
    publish(ALLOC(1, 2, 3));
    reporter_publish(&reporter, &late, began);
    ck_assert_uint_eq(ring_peek(&reporter.ring, began + 2)->lag, 2);
    report = snapshot(AMPLE);
    ck_assert_uint_eq(report.devices.items[0].gauges[RESERVED].current, 23);
    ck_assert_uint_eq(report.devices.items[0].calls.free, 1);
}
END_TEST

SUITE("reporter", is_exact_with_its_thread, is_exact_without_its_thread, thread_drains_a_full_ring,
      producers_drain_a_full_ring_when_there_is_no_thread, unfilled_slot_is_skipped_and_counted,
      lag_keeps_a_late_free_from_the_newer_block)
