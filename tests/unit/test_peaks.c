/* Which earlier peaks are listed. */
#include "tests/unit/events.h"
#include "tests/unit/unit.h"
#include "tracker/analysis/build.h"
#include "tracker/analysis/report.h"
#include "tracker/ledger/ledger.h"

#define MIB (UINT64_C(1) << 20)
#define TICK UINT64_C(1000)

static struct catalog catalog;
static struct ledger ledger;
static uint64_t now, blocks;

static void apply(struct event event)
{
    event.time = now;
    ledger_apply(&ledger, &event);
}

static uint64_t take(uint64_t mebibytes)
{
    now += TICK;
    apply(ALLOC(1, ++blocks << 40, mebibytes * MIB));
    return blocks << 40;
}

/* Returns the time of its top. */
static uint64_t spike(uint64_t mebibytes)
{
    uint64_t address = take(mebibytes), top = now;

    now += TICK;
    apply(FREE(address));
    return top;
}

static struct peaks_view listed(void)
{
    struct report report;
    struct peaks_view view;

    report_build(&report, &ledger, &catalog, &(struct process){.duration = now});
    view = report.devices.items[0].peaks;
    report_free(&report);
    return view;
}

static void expect_peak(size_t place, uint64_t mebibytes, uint64_t time, uint64_t fell_to)
{
    struct earlier_peak peak = listed().items[place];

    expect_equal(peak.bytes, mebibytes * MIB);
    expect_equal(peak.time, time);
    expect_equal(peak.fell_to, fell_to * MIB);
}

START_TEST(a_profiling_run_shows_behind_the_cache)
{
    uint64_t time;

    take(14000);
    spike(900);
    time = spike(1200);
    expect_equal(listed().count, 0);
    for (int layer = 0; layer < 60; layer++) {
        take(1000);
        spike(2);
    }
    for (int request = 0; request < 100; request++)
        spike(1000 + random_below(200));
    expect_equal(listed().count, 1);
    expect_peak(0, 15200, time, 14000);
}

START_TEST(a_steady_loop_counts_once_and_only_if_it_is_outdone)
{
    uint64_t time;

    take(100);
    time = spike(300);
    for (int step = 0; step < 1000; step++)
        spike(300);
    expect_equal(listed().count, 0);
    take(399);
    expect_equal(listed().count, 0);
    take(1);
    expect_equal(listed().count, 1);
    expect_peak(0, 400, time, 100);
}

START_TEST(slow_growth_lists_nothing)
{
    for (int step = 0; step < 1000; step++) {
        take(5);
        spike(300);
    }
    expect_equal(listed().count, 0);
}

START_TEST(peaks_after_the_highest_are_not_earlier)
{
    spike(1000);
    spike(100);
    spike(500);
    expect_equal(listed().count, 0);
}

START_TEST(a_fall_that_is_small_beside_the_highest_peak_is_left_out)
{
    spike(10);
    take(2000);
    expect_equal(listed().count, 1);
    take(1);
    expect_equal(listed().count, 0);
}

START_TEST(of_many_those_that_fell_furthest_stay_in_order)
{
    uint64_t times[3];

    times[0] = spike(100);
    take(150);
    spike(20);
    times[1] = spike(200);
    times[2] = spike(400);
    take(800);
    spike(50);
    take(1000);
    expect_equal(listed().count, 3);
    expect_peak(0, 100, times[0], 0);
    expect_peak(1, 350, times[1], 150);
    expect_peak(2, 550, times[2], 150);
}

START_TEST(a_peak_that_is_outdone_within_its_tick_has_no_time_of_its_own)
{
    apply(FREE(take(100)));
    apply(ALLOC(1, 4096, 500 * MIB));
    expect_equal(listed().count, 0);
}

SUITE("peaks", a_profiling_run_shows_behind_the_cache,
      a_steady_loop_counts_once_and_only_if_it_is_outdone, slow_growth_lists_nothing,
      peaks_after_the_highest_are_not_earlier,
      a_fall_that_is_small_beside_the_highest_peak_is_left_out,
      of_many_those_that_fell_furthest_stay_in_order,
      a_peak_that_is_outdone_within_its_tick_has_no_time_of_its_own)
