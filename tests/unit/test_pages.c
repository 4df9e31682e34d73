/* The rounding, for placements that the simulator never makes and samples that it never gives. */
#include "tests/unit/events.h"
#include "tests/unit/unit.h"
#include "tracker/analysis/build.h"
#include "tracker/analysis/findings/growth/overhead.h"
#include "tracker/analysis/report.h"
#include "tracker/ledger/ledger.h"

#define PAGE (UINT64_C(2) << 20)

static struct catalog catalog;
static struct ledger ledger;
static struct report report;

static void apply(struct event event)
{
    ledger_apply(&ledger, &event);
}

static void start(const char *backend)
{
    ledger_free(&ledger);
    ledger.catalog = &catalog;
    apply(EVENT(DEVICE, .device = 1, .backend = catalog_add_name(&catalog, backend)));
    apply(EVENT(CONTEXT, .device = 1, .group = 1));
}

static const struct report_device *reported(void)
{
    report_free(&report);
    report_build(&report, &ledger, &catalog, &(struct process){0});
    return report.devices.items;
}

static void sample(uint64_t used)
{
    apply(EVENT(USED, .device = 1, .size = used));
}

enum {
    PLOTS = 64,
    MOST_PAGES = 1 + 3 * PLOTS
};

static uint64_t spare_by_counting(const uint64_t *bounds, const bool *is_live)
{
    bool is_touched[MOST_PAGES + 1] = {0};
    uint64_t spare = 0;

    for (size_t plot = 0; plot < PLOTS; plot++) {
        if (!is_live[plot])
            continue;
        spare -= bounds[plot + 1] - bounds[plot];
        for (uint64_t page = bounds[plot] / PAGE; page * PAGE < bounds[plot + 1]; page++) {
            spare += is_touched[page] ? 0 : PAGE;
            is_touched[page] = true;
        }
    }
    return spare;
}

static void adjoining_blocks_come_and_go(void)
{
    uint64_t bounds[PLOTS + 1] = {PAGE};
    bool is_live[PLOTS] = {0};

    start("cuda");
    for (size_t plot = 0; plot < PLOTS; plot++) {
        uint64_t end = bounds[plot] + 1 + random_below(2 * PAGE >> random_below(6));

        bounds[plot + 1] = one_in(4) ? (end + PAGE - 1) / PAGE * PAGE : end;
    }
    for (int round = 0; round < 300; round++) {
        size_t plot = random_below(PLOTS);

        /* Now and then the free is late. */
        is_live[plot] = !is_live[plot] || one_in(8);
        apply(is_live[plot] ? ALLOC(1, bounds[plot], bounds[plot + 1] - bounds[plot], .lag = 0)
                            : FREE(bounds[plot], .lag = 0));
        expect_equal(reported()->usage.rounding[NOW], spare_by_counting(bounds, is_live));
    }
}

START_TEST(each_touched_page_counts_once)
{
    for_seeds(20, adjoining_blocks_come_and_go);
}

START_TEST(only_pages_at_the_ends_of_blocks_are_kept)
{
    start("cuda");
    apply(ALLOC(1, PAGE << 30, PAGE << 20, .lag = 0));
    expect_equal(ledger.devices[1]->pages.filled.capacity, 0);
    apply(ALLOC(1, PAGE + 1, PAGE << 20, .lag = 0));
    expect_equal(ledger.devices[1]->pages.filled.count, 2);
    expect_equal(reported()->usage.rounding[NOW], PAGE);
    apply(FREE(PAGE + 1, .lag = 0));
    expect_equal(ledger.devices[1]->pages.filled.count, 0);
}

START_TEST(other_vendors_pages_are_unknown)
{
    start("hip");
    apply(ALLOC(1, PAGE, 1000, .lag = 0));
    sample(PAGE * 100);
    for (enum moment moment = 0; moment <= NOW; moment++) {
        expect_equal(reported()->usage.rounding[moment], UNKNOWN);
        expect_equal(usage_drivers_own(&reported()->usage, moment), PAGE * 100 - 1000);
    }
}

START_TEST(a_sample_too_low_for_the_pages_leaves_them_unknown)
{
    start("cuda");
    apply(ALLOC(1, PAGE, 1000, .lag = 0));
    apply(ALLOC(1, 2 * PAGE, 1000, .lag = 0));
    apply(FREE(2 * PAGE, .lag = 0));
    sample(5000);
    for (enum moment moment = 0; moment <= NOW; moment++) {
        expect_equal(reported()->usage.rounding[moment], UNKNOWN);
        expect_equal(reported()->usage.overhead[moment], 4000);
    }
}

START_TEST(more_rounding_each_step_is_no_growth_of_the_overhead)
{
    start("cuda");
    for (uint64_t step = 0; step < 300; step++) {
        sample((100 + step) * PAGE);
        apply(ALLOC(1, (1 + step) * PAGE, 1, .lag = 0));
        apply(EVENT(STEP, .steps = 1));
    }
    expect_equal(reported()->overhead.expenses.count, 1);
    expect_equal(overhead_grows(&ledger, ledger.devices[1]->overhead.spenders.items), false);
    /* The last block came after the last sample. */
    expect_equal(reported()->usage.rounding[NOW], 300 * (PAGE - 1));
    expect_equal(usage_drivers_own(&reported()->usage, NOW), 100 * PAGE);
}

SUITE("pages", each_touched_page_counts_once, only_pages_at_the_ends_of_blocks_are_kept,
      other_vendors_pages_are_unknown, a_sample_too_low_for_the_pages_leaves_them_unknown,
      more_rounding_each_step_is_no_growth_of_the_overhead)
