/* Which cause a change of the overhead is booked to, in orders that a real sampler cannot fix. */
#include <string.h>

#include "tests/unit/events.h"
#include "tests/unit/unit.h"
#include "tracker/analysis/build.h"
#include "tracker/analysis/report.h"
#include "tracker/ledger/ledger.h"
#include "tracker/render/text.h"

static struct catalog catalog;
static struct ledger ledger;
static struct report report;

static void apply(struct event event)
{
    event.device = 1;
    ledger.catalog = &catalog;
    ledger_apply(&ledger, &event);
}

static void sample(uint64_t used)
{
    apply((struct event){.type = EVENT_USED, .size = used});
}

static void make(enum cause cause, uint64_t handle)
{
    apply((struct event){.type = EVENT_CAUSE, .cause = cause, .object = handle, .group = 1});
}

static void end(enum cause cause, uint64_t handle)
{
    apply(
        (struct event){.type = EVENT_CAUSE, .flags = FLAG_FREES, .cause = cause, .object = handle});
}

static void end_step(void)
{
    apply((struct event){.type = EVENT_STEP, .steps = 1});
}

static void make_context(void)
{
    apply((struct event){.type = EVENT_DEVICE, .backend = catalog_add_name(&catalog, "cuda")});
    apply((struct event){.type = EVENT_CONTEXT, .group = 1});
}

static void start(void)
{
    make_context();
    sample(400);
}

static const struct overhead_view *view(void)
{
    report_free(&report);
    report_build(&report, &ledger, &catalog, &(struct process){0});
    return &report.devices.items->overhead;
}

static struct expense expense_of(enum cause cause)
{
    const struct overhead_view *overhead = view();

    vector_each (expense, &overhead->expenses) {
        if (expense->cause == cause)
            return *expense;
    }
    return (struct expense){0};
}

static uint64_t growth(void)
{
    view();
    return report.findings.count ? report.findings.items->bytes : 0;
}

START_TEST(causes_between_the_same_samples_are_said_to_share)
{
    struct buffer text = {0};

    make_context();
    make(CAUSE_MODULE, 7);
    sample(410);
    ck_assert_uint_eq(expense_of(CAUSE_CONTEXT).shared, 410);
    ck_assert_uint_eq(expense_of(CAUSE_CONTEXT).shared_with, 1U << CAUSE_MODULE);
    ck_assert(view()->contexts[0].is_shared);
    report_write_text(&report, (struct text_style){.is_full = true}, &text);
    buffer_add(&text, "", 1);
    ck_assert(strstr(text.data, "410 B of it cannot be told from modules"));
    buffer_free(&text);
}

START_TEST(two_contexts_in_one_sample_have_no_figures)
{
    make_context();
    apply((struct event){.type = EVENT_CONTEXT, .group = 2});
    sample(800);
    ck_assert_uint_eq(expense_of(CAUSE_CONTEXT).alone, 800);
    ck_assert(!view()->contexts[0].is_known && !view()->contexts[1].is_known);
}

START_TEST(a_sample_that_overlaps_a_call_is_passed_over)
{
    start();
    apply((struct event){.type = EVENT_USED, .size = 405, .call_was_running = 1});
    make(CAUSE_GRAPH, 7);
    apply((struct event){.type = EVENT_USED, .size = 406, .lag = 1});
    sample(410);
    ck_assert_uint_eq(expense_of(CAUSE_GRAPH).alone, 10);
    ck_assert_uint_eq(expense_of(CAUSE_OTHER).alone, 0);
}

START_TEST(a_block_on_its_way_is_no_overhead_even_in_the_first_sample)
{
    make_context();
    apply((struct event){.type = EVENT_USED, .size = 400 + (8 << 20), .call_was_running = 1});
    apply(ALLOC(1, 1 << 30, 8 << 20, .stack = 0));
    view();
    ck_assert_uint_eq(report.devices.items->usage.overhead[NOW], UNKNOWN);
    sample(400 + (8 << 20));
    view();
    ck_assert_uint_eq(report.devices.items->usage.overhead[NOW], 400);
}

static void refuse(void)
{
    apply(EVENT(FAILED, .size = 1 << 30, .flags = FLAG_OUT_OF_MEMORY));
}

static uint64_t overhead_at_failure(void)
{
    view();
    ck_assert_uint_eq(report.failure_views.count, 1);
    return report.failure_views.items->usage.overhead[NOW];
}

START_TEST(a_failure_before_any_sample_has_the_first_that_stands)
{
    make_context();
    refuse();
    ck_assert_uint_eq(overhead_at_failure(), UNKNOWN);
    sample(900);
    apply(EVENT(USED, .flags = FLAG_WITHDRAWS));
    ck_assert_uint_eq(overhead_at_failure(), UNKNOWN);
    sample(400);
    sample(450);
    sample(0);
    ck_assert_uint_eq(overhead_at_failure(), 400);
}

START_TEST(a_failure_after_a_sample_has_that_one)
{
    start();
    sample(420);
    refuse();
    sample(450);
    ck_assert_uint_eq(overhead_at_failure(), 420);
}

START_TEST(a_later_context_is_no_part_of_a_failure)
{
    refuse();
    start();
    ck_assert_uint_eq(overhead_at_failure(), UNKNOWN);
}

START_TEST(nor_is_a_second_context)
{
    make_context();
    refuse();
    apply(EVENT(CONTEXT, .group = 2));
    sample(800);
    ck_assert_uint_eq(overhead_at_failure(), UNKNOWN);
}

START_TEST(a_failure_beside_managed_memory_has_no_overhead)
{
    start();
    apply(ALLOC(1, 1 << 30, 8, .kind = KIND_MANAGED));
    refuse();
    apply(FREE(1 << 30));
    sample(400);
    ck_assert_uint_eq(overhead_at_failure(), UNKNOWN);
}

START_TEST(a_sleep_before_any_sample_has_the_first)
{
    const uint64_t page = 2 << 20;

    make_context();
    apply(HANDLE(1, 1, page, .space = 3));
    apply(EVENT(MAP, .space = 3, .address = page, .size = page, .handle = 1));
    apply(EVENT(TENSOR, .space = 7, .address = page, .size = page, .flags = FLAG_FRAMEWORK));
    apply(EVENT(UNMAP, .space = 3, .address = page, .size = page));
    apply(FREE(1, .space = 3));
    apply(HANDLE(1, 2, page, .space = 3));
    apply(EVENT(MAP, .space = 3, .address = page, .size = page, .handle = 2));
    sample(400 + page);
    view();
    ck_assert_uint_eq(report.devices.items->sleeps.list.count, 1);
    ck_assert_uint_eq(report.devices.items->sleeps.list.kept->overhead, 400);
}

START_TEST(what_the_driver_keeps_of_an_ended_graph_is_unexplained)
{
    start();
    make(CAUSE_GRAPH, 7);
    sample(410);
    end(CAUSE_GRAPH, 7);
    sample(404);
    ck_assert_uint_eq(expense_of(CAUSE_GRAPH).alone, 0);
    ck_assert_uint_eq(expense_of(CAUSE_OTHER).alone, 4);
    sample(390);
    ck_assert_uint_eq(expense_of(CAUSE_CONTEXT).alone, 390);
}

START_TEST(growth_counts_even_if_it_is_freed_in_the_end)
{
    start();
    for (uint64_t i = 1; i <= 100; i++) {
        make(CAUSE_MODULE, i);
        sample(400 + i);
        end_step();
    }
    for (uint64_t i = 1; i <= 100; i++)
        end(CAUSE_MODULE, i);
    sample(400);
    ck_assert_uint_eq(growth(), 100);
}

START_TEST(a_rise_with_no_call_is_growth_until_it_has_long_stood_still)
{
    start();
    for (uint64_t i = 1; i <= 100; i++) {
        end_step();
        sample(400 + i);
    }
    ck_assert_uint_eq(growth(), 99);
    for (int i = 0; i < 500; i++)
        end_step();
    ck_assert_uint_eq(growth(), 0);
}

START_TEST(without_steps_only_a_long_rise_is_growth)
{
    start();
    for (uint64_t i = 1; i <= 600; i++) {
        make(CAUSE_GRAPH, i);
        apply(ALLOC(1, 1 << 20, 8, .stack = 0));
        apply(FREE(1 << 20));
        sample(400 + i);
        if (i == 100)
            ck_assert_uint_eq(growth(), 0);
    }
    ck_assert_uint_eq(growth(), 600);
}

SUITE("overhead", causes_between_the_same_samples_are_said_to_share,
      two_contexts_in_one_sample_have_no_figures, a_sample_that_overlaps_a_call_is_passed_over,
      a_block_on_its_way_is_no_overhead_even_in_the_first_sample,
      a_failure_before_any_sample_has_the_first_that_stands, a_failure_after_a_sample_has_that_one,
      a_later_context_is_no_part_of_a_failure, nor_is_a_second_context,
      a_failure_beside_managed_memory_has_no_overhead, a_sleep_before_any_sample_has_the_first,
      what_the_driver_keeps_of_an_ended_graph_is_unexplained,
      growth_counts_even_if_it_is_freed_in_the_end,
      a_rise_with_no_call_is_growth_until_it_has_long_stood_still,
      without_steps_only_a_long_rise_is_growth)
