/* Tensors over pages that come and go, against a model that works everything out afresh. */
#include <string.h>

#include "tests/unit/events.h"
#include "tests/unit/unit.h"
#include "tracker/analysis/build.h"
#include "tracker/ledger/ledger.h"
#include "tracker/render/json.h"
#include "tracker/trace/report_fields.h"

enum {
    CELLS = 12,
    PAGES = 3, /* in a cell, whose tensor takes up to all of them */
    PAGE = 1 << 20,
    HANDLES = 3,
    TENSORS = 7
};

static struct model {
    struct cell {
        uint64_t size;
        bool mapped[PAGES];
    } cells[CELLS];
    uint64_t live, allocated, peak, paused_at_peak, tensors_at_peak;
} model;

static struct ledger ledger;
static const struct catalog catalog;

static void apply(struct event event)
{
    ledger_apply(&ledger, &event);
}

static uint64_t address_of(size_t cell, size_t page)
{
    return ((cell + 1) * PAGES + page) * PAGE;
}

static void map(uint64_t address, uint16_t flags)
{
    struct event handle = HANDLE(1, address, PAGE, .space = HANDLES);

    handle.flags |= flags;
    apply(handle);
    apply(EVENT(MAP, .space = HANDLES, .address = address, .size = PAGE, .handle = address));
}

static void unmap(uint64_t address)
{
    apply(EVENT(UNMAP, .space = HANDLES, .address = address, .size = PAGE));
    apply(FREE(address, .space = HANDLES));
}

static void make_tensor(uint64_t address, uint64_t size)
{
    apply(EVENT(TENSOR, .device = 1, .space = TENSORS, .address = address, .size = size,
                .flags = FLAG_FRAMEWORK));
}

static void free_tensor(uint64_t address)
{
    apply(EVENT(TENSOR_FREE, .device = 1, .space = TENSORS, .address = address,
                .flags = FLAG_FRAMEWORK));
}

static struct report report_now(void)
{
    struct report report;

    report_build(&report, &ledger, &catalog, &(struct process){0});
    return report;
}

static void work_out(void)
{
    uint64_t awake = 0;

    model.live = model.allocated = 0;
    for (const struct cell *cell = model.cells; cell < model.cells + CELLS; cell++) {
        bool is_awake = cell->size;

        for (uint64_t page = 0; page * PAGE < cell->size; page++)
            is_awake &= cell->mapped[page];
        model.live += cell->size;
        model.allocated += is_awake ? cell->size : 0;
        awake += is_awake;
    }
    if (model.allocated > model.peak) {
        model.peak = model.allocated;
        model.paused_at_peak = model.live - model.allocated;
        model.tensors_at_peak = awake;
    }
}

static void expect_agreement(void)
{
    struct report report = report_now();
    const struct report_device *device = report.devices.items;
    uint64_t listed = 0;

    expect_equal(device->gauges[ALLOCATED].current, model.allocated);
    expect_equal(device->gauges[ALLOCATED].peak, model.peak);
    expect(model.allocated <= device->gauges[RESERVED].current);
    expect_equal(device->sleeps.paused, model.live - model.allocated);
    expect_equal(device->sleeps.paused_at_peak, model.paused_at_peak);
    expect_equal(device->tensors_at_peak.count, model.tensors_at_peak);
    vector_each (tensor, &device->tensors_at_peak)
        listed += tensor->size;
    expect_equal(listed, model.peak);
    for (size_t i = 0; i < sleeps_kept(&device->sleeps.list); i++) {
        const struct sleep *sleep = &device->sleeps.list.kept[i];
        uint64_t reserved = 0, allocated = 0;

        vector_each (held, &sleep->held) {
            reserved += held->reserved;
            allocated += held->allocated;
        }
        expect(sleep->paused && reserved == sleep->reserved && allocated <= reserved);
    }
    report_free(&report);
}

static void agrees_with_model(void)
{
    model = (struct model){.cells = {{1, {true}}}};
    map(address_of(0, 0), FLAG_FRAMEWORK);
    make_tensor(address_of(0, 0), 1);
    work_out();
    /* From the first unmap on, a tensor with no memory under it is known to be paused. */
    map(PAGE, FLAG_FRAMEWORK);
    unmap(PAGE);
    for (unsigned step = 0; step < 1000; step++) {
        size_t at = random_below(CELLS), page = random_below(PAGES);
        struct cell *cell = &model.cells[at];

        if (!cell->mapped[page]) {
            map(address_of(at, page), FLAG_FRAMEWORK);
            cell->mapped[page] = true;
        } else if (one_in(4)) {
            unmap(address_of(at, page));
            cell->mapped[page] = false;
        } else if (cell->size) {
            free_tensor(address_of(at, 0));
            cell->size = 0;
        } else {
            make_tensor(address_of(at, 0), cell->size = 1 + random_below(PAGES * PAGE));
        }
        work_out();
        if (one_in(10))
            expect_agreement();
    }
    ledger_free(&ledger);
}

START_TEST(a_tensor_is_paused_while_any_of_it_is_unmapped)
{
    for_seeds(20, agrees_with_model);
}
END_TEST

static struct buffer json_of(const struct report *report)
{
    struct buffer json = {0};

    report_write_json(report, &json);
    return json;
}

START_TEST(a_sleep_is_recorded_at_its_deepest_and_survives_a_summary)
{
    struct report report, read = {.catalog = &catalog};
    struct buffer bytes = {0}, written, replayed;
    const struct sleep *sleep;

    for (size_t cell = 0; cell < 3; cell++) {
        map(address_of(cell, 0), 0);
        make_tensor(address_of(cell, 0), 100 + cell);
    }
    free_tensor(address_of(2, 0));
    apply(ALLOC(1, 1, 7));
    unmap(address_of(2, 0));
    unmap(address_of(0, 0));
    apply(FREE(1));
    apply(ALLOC(1, 1, 9));
    map(address_of(2, 0), 0);
    map(address_of(0, 0), 0);
    report = report_now();
    sleep = report.devices.items->sleeps.list.kept;
    ck_assert_uint_eq(report.devices.items->sleeps.list.count, 1);
    ck_assert(sleep->has_ended && sleep->paused == 100 && sleep->reserved == PAGE);
    /* The segment that slept idle is still a cache. */
    ck_assert_uint_eq(report.devices.items->gauges[ALLOCATED].current, 100 + 101 + 9);

    wire_report(&(struct wire){.out = &bytes}, &report);
    wire_report(
        &(struct wire){.at = (uint8_t *)bytes.data, .end = (uint8_t *)bytes.data + bytes.length},
        &read);
    written = json_of(&report);
    replayed = json_of(&read);
    ck_assert(!strcmp(buffer_text(&written), buffer_text(&replayed)));
    buffer_free(&bytes);
    buffer_free(&written);
    buffer_free(&replayed);
    report_free(&read);
    report_free(&report);
    ledger_free(&ledger);
}
END_TEST

SUITE("sleeps", a_tensor_is_paused_while_any_of_it_is_unmapped,
      a_sleep_is_recorded_at_its_deepest_and_survives_a_summary)
