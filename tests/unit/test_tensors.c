/* Tensors in segments, against a model that keeps every tensor in a fixed cell. */
#include <string.h>

#include "tests/unit/events.h"
#include "tests/unit/unit.h"
#include "tracker/analysis/build.h"
#include "tracker/analysis/shares.h"
#include "tracker/ledger/ledger.h"
#include "tracker/render/text.h"

enum {
    SEGMENTS = 24,
    CELLS = 8,
    CELL = 1 << 20,
    SITES = 5,
    SPACE = 7
};

static struct model {
    bool segments[SEGMENTS];
    struct cell {
        uint64_t size;
        uint32_t site;
    } cells[SEGMENTS * CELLS], at_peak[SEGMENTS * CELLS];
    uint64_t allocated, peak;
} model;

static struct ledger ledger;

static uint64_t address_of(size_t cell)
{
    return (cell + CELLS) * CELL;
}

static void apply(struct event event)
{
    ledger_apply(&ledger, &event);
}

static void make_tensor(size_t at)
{
    struct cell *cell = &model.cells[at];

    if (!model.segments[at / CELLS])
        apply(ALLOC(1, address_of(at - at % CELLS), CELLS * CELL, .flags = FLAG_FRAMEWORK));
    model.segments[at / CELLS] = true;
    *cell = (struct cell){1 + random_below(CELL), 1 + random_below(SITES)};
    model.allocated += cell->size;
    apply(EVENT(TENSOR, .device = 1, .space = SPACE, .address = address_of(at), .size = cell->size,
                .stack = cell->site, .flags = FLAG_FRAMEWORK | FLAG_TOTAL,
                .total = model.allocated));
    if (model.allocated > model.peak) {
        model.peak = model.allocated;
        memcpy(model.at_peak, model.cells, sizeof model.cells);
    }
}

static void drop_tensor(size_t at)
{
    model.allocated -= model.cells[at].size;
    model.cells[at].size = 0;
}

/* Its tensors go with it, unannounced. */
static void free_segment(size_t segment)
{
    for (size_t at = segment * CELLS; at < (segment + 1) * CELLS; at++)
        drop_tensor(at);
    model.segments[segment] = false;
    apply(FREE(address_of(segment * CELLS)));
}

static void expect_agreement(const struct report_device *device)
{
    struct shares sites = shares_of(device, BY_TENSOR_SITE, AT_ALLOCATED_PEAK);
    size_t live_at_peak = 0;

    expect_equal(device->gauges[ALLOCATED].current, model.allocated);
    expect_equal(device->gauges[ALLOCATED].peak, model.peak);
    vector_each (site, &sites.rows) {
        uint64_t now = 0, then = 0;

        for (size_t at = 0; at < COUNT_OF(model.cells); at++) {
            now += model.cells[at].site == site->id ? model.cells[at].size : 0;
            then += model.at_peak[at].site == site->id ? model.at_peak[at].size : 0;
        }
        expect_equal(site->current, now);
        expect_equal(site->at_moment, then);
    }
    for (size_t at = 0; at < COUNT_OF(model.cells); at++)
        live_at_peak += model.at_peak[at].size > 0;
    expect_equal(device->tensors_at_peak.count, live_at_peak);
    vector_each (tensor, &device->tensors_at_peak) {
        expect_equal(tensor->size, model.at_peak[tensor->address / CELL - CELLS].size);
        expect_equal(tensor->stack, model.at_peak[tensor->address / CELL - CELLS].site);
    }
    vector_free(&sites.rows);
}

static struct report report_now(void)
{
    static const struct catalog catalog;
    struct report report;

    report_build(&report, &ledger, &catalog, &(struct process){0});
    return report;
}

static void agrees_with_model(void)
{
    memset(&model, 0, sizeof model);
    make_tensor(0);
    for (unsigned step = 0; step < 1500; step++) {
        size_t at = random_below(COUNT_OF(model.cells));

        if (one_in(40)) {
            free_segment(at / CELLS);
        } else if (!model.cells[at].size) {
            make_tensor(at);
        } else {
            drop_tensor(at);
            apply(EVENT(TENSOR_FREE, .device = 1, .space = SPACE, .address = address_of(at),
                        .flags = FLAG_FRAMEWORK | FLAG_TOTAL, .total = model.allocated));
        }
        if (one_in(20)) {
            struct report report = report_now();

            expect(report.exact);
            expect_agreement(report.devices.items);
            report_free(&report);
        }
    }
    ledger_free(&ledger);
}

START_TEST(tensors_and_their_sites_at_the_peak)
{
    for_seeds(30, agrees_with_model);
}
END_TEST

START_TEST(a_total_that_differs_from_the_frameworks_is_not_called_exact)
{
    struct report report;

    apply(ALLOC(1, CELL, CELL, .flags = FLAG_FRAMEWORK));
    apply(EVENT(TENSOR, .device = 1, .address = CELL, .size = 512,
                .flags = FLAG_FRAMEWORK | FLAG_TOTAL, .total = 1024));
    report = report_now();
    ck_assert(!report.exact);
    report_free(&report);
    ledger_free(&ledger);
}
END_TEST

START_TEST(the_overhead_at_a_peak_outlasts_the_context)
{
    struct report report;

    apply(EVENT(CONTEXT, .device = 1));
    apply(EVENT(USED, .device = 1, .size = 400));
    apply(ALLOC(1, CELL, 1000, .parent = 1));
    apply(EVENT(GROUP_END, .group = 1));
    apply(EVENT(USED, .device = 1, .size = 0));
    report = report_now();
    ck_assert_uint_eq(report.devices.items->usage.overhead[AT_ALLOCATED_PEAK], 400);
    report_free(&report);
    ledger_free(&ledger);
}
END_TEST

START_TEST(each_owner_has_its_own_tensors_and_cache_in_the_text)
{
    static struct catalog catalog;
    struct buffer text = {0};
    struct report report;

    ledger.catalog = &catalog;
    for (uint64_t i = 1; i <= 2; i++) {
        struct stack stack = {.owner = catalog_add_name(&catalog, i == 1 ? "one" : "two")};

        apply(ALLOC(1, i * CELL, i * 100, .stack = catalog_add_stack(&catalog, &stack)));
        apply(EVENT(TENSOR, .device = 1, .space = SPACE, .address = i * CELL, .size = i * 10));
    }
    report_build(&report, &ledger, &catalog, &(struct process){0});
    report_write_text(&report, (struct text_style){0}, &text);
    ck_assert(strstr(text.data, " 10 B    one, tensors") &&
              strstr(text.data, " 90 B    one, cached"));
    ck_assert(strstr(text.data, " 20 B    two, tensors") &&
              strstr(text.data, "180 B    two, cached"));
    buffer_free(&text);
    report_free(&report);
    ledger_free(&ledger);
}
END_TEST

static void finds_as_a_search_does(void)
{
    uint32_t values[2][200] = {{0}};
    struct ranges ranges = {0};

    for (uint32_t step = 1; step < 3000; step++) {
        uint16_t space = (uint16_t)random_below(2);
        uint64_t address = random_below(COUNT_OF(*values));
        uint32_t *value = &values[space][address], expected = 0;

        if (one_in(2)) {
            expect(ranges_put(&ranges, space, address, *value = step));
        } else {
            ranges_remove(&ranges, space, address, *value);
            *value = 0;
        }
        address = random_below(COUNT_OF(*values));
        for (uint64_t below = 0; below <= address; below++)
            expected = values[space][below] ? values[space][below] : expected;
        expect_equal(ranges_at_or_below(&ranges, space, address), expected);
    }
    vector_free(&ranges.nodes);
}

START_TEST(the_index_of_ranges)
{
    for_seeds(20, finds_as_a_search_does);
}
END_TEST

SUITE("tensors", tensors_and_their_sites_at_the_peak,
      a_total_that_differs_from_the_frameworks_is_not_called_exact,
      the_overhead_at_a_peak_outlasts_the_context,
      each_owner_has_its_own_tensors_and_cache_in_the_text, the_index_of_ranges)
