#include "shim/core/clock.h"
#include "tests/unit/unit.h"
#include "tracker/base/os.h"

#define WEEK (SECOND * 7 * 24 * 3600)

static struct clock_anchor anchor;
static uint64_t ticks, now;

static void pass(uint64_t duration, uint64_t ticks_a_microsecond)
{
    now += duration;
    ticks += duration / 1000 * ticks_a_microsecond;
    clock_anchor_move(&anchor, ticks, now);
}

static void expect_a_millisecond_at(uint64_t ticks_a_microsecond)
{
    expect(anchor.time == now && anchor.ticks == ticks);
    expect(anchor.reach + 1 - 1000 * ticks_a_microsecond <= 2);
    expect(MILLISECOND - (anchor.reach * anchor.rate >> 32) < 100);
}

START_TEST(follows_any_steady_counter_over_any_gap)
{
    static const uint64_t rates[] = {24, 1000, 2445, 5800};

    for (size_t i = 0; i < COUNT_OF(rates); i++) {
        pass(MILLISECOND, rates[i]);
        expect_equal(anchor.reach, 0);
        for (uint64_t gap = MILLISECOND; gap < 4 * WEEK; gap *= 3) {
            pass(gap, rates[i]);
            expect_a_millisecond_at(rates[i]);
        }
    }
}
END_TEST

START_TEST(distrusts_a_counter_that_jumps_or_stops)
{
    static const int64_t jumps[] = {100000, -100000, -3000000, INT64_MIN / 2, INT64_MAX / 2};

    for (size_t i = 0; i < COUNT_OF(jumps); i++) {
        pass(MILLISECOND, 3000);
        pass(MILLISECOND, 3000);
        expect_a_millisecond_at(3000);
        ticks += (uint64_t)jumps[i];
        pass(MILLISECOND, 3000);
        expect_equal(anchor.reach, 0);
    }
    for (int i = 0; i < 3; i++) {
        pass(MILLISECOND, 0);
        expect_equal(anchor.reach, 0);
    }
}
END_TEST

SUITE("clock", follows_any_steady_counter_over_any_gap, distrusts_a_counter_that_jumps_or_stops)
