#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/unit/events.h"
#include "tests/unit/unit.h"
#include "tests/unit/workload.h"
#include "tracker/analysis/build.h"
#include "tracker/ledger/ledger.h"
#include "tracker/render/json.h"
#include "tracker/render/text.h"

static struct report report_of(const struct ledger *ledger)
{
    static const struct catalog catalog;
    static const struct process process;
    struct report report;

    report_build(&report, ledger, &catalog, &process);
    return report;
}

static enum feature features;

static void agrees_with_model(void)
{
    static struct workload job;

    workload_start(&job, features);
    for (unsigned step = 0; step < 600; step++) {
        workload_step(&job);
        if (one_in(3)) {
            struct report report = report_of(&job.ledger);

            model_expect(&job.model, &report);
            report_free(&report);
        }
    }
    ledger_free(&job.ledger);
}

#define MODEL_TEST(name, with)            \
    START_TEST(name)                      \
    {                                     \
        features = (with);                \
        for_seeds(60, agrees_with_model); \
    }                                     \
    END_TEST

MODEL_TEST(plain_blocks, 0)
MODEL_TEST(late_frees, WITH_LATE_FREES)
MODEL_TEST(pools, WITH_POOLS)
MODEL_TEST(handles, WITH_HANDLES)
MODEL_TEST(probes, WITH_HANDLES | WITH_PROBES)
MODEL_TEST(groups, WITH_GROUPS | WITH_POOLS)
MODEL_TEST(everything_at_once, WITH_EVERYTHING)

/* The first device after the events, which happen at times 1, 2, 3... */
#define PLAY(...) play((struct event[]){__VA_ARGS__}, COUNT_OF(((struct event[]){__VA_ARGS__})))

static struct report_device play(struct event *events, size_t count)
{
    struct ledger ledger = {0};
    struct report report;
    struct report_device first;

    for (size_t i = 0; i < count; i++) {
        events[i].time = i + 1;
        ledger_apply(&ledger, &events[i]);
    }
    report = report_of(&ledger);
    first = report.devices.items[0];
    report_free(&report);
    ledger_free(&ledger);
    return first;
}

START_TEST(late_frees_of_one_address_count_on_their_own_devices)
{
    struct report_device first =
        PLAY(EVENT(DEVICE, .device = 2, .index = 1), ALLOC(1, 64, 10), ALLOC(2, 64, 10),
             ALLOC(2, 64, 10), FREE(64, .lag = 2), FREE(64, .lag = 2));

    ck_assert_uint_eq(first.calls.free, 1);
}
END_TEST

/* A documented limit: the device did hold that much. */
START_TEST(probe_counts_when_another_thread_frees_meanwhile)
{
    struct report_device first =
        PLAY(ALLOC(1, 64, 10), HANDLE(1, 1, 1000), FREE(64), HANDLE_REFUSED(1), FREE(1));

    ck_assert_uint_eq(first.gauges[RESERVED].peak, 1010);
}
END_TEST

START_TEST(probe_does_not_move_the_time_of_a_peak)
{
    struct report_device first =
        PLAY(HANDLE(1, 1, 10), HANDLE(1, 2, 1000), HANDLE_REFUSED(1), FREE(2));

    ck_assert_uint_eq(first.gauges[RESERVED].peak, 10);
    ck_assert_uint_eq(first.gauges[RESERVED].peak_time, 1);
}
END_TEST

/* Mostly small bytes in every field, so that events hit each other's blocks. */
static struct event garbage(void)
{
    struct event event;
    unsigned char *bytes = (unsigned char *)&event;

    for (size_t i = 0; i < sizeof event; i++)
        bytes[i] = one_in(200) ? random_word() : i % 4 ? 0 : random_below(4);
    event.type = random_below(EVENT_TYPES + 1);
    event.kind = random_below(KIND_COUNT + 1);
    event.device = one_in(200) ? random_word() : random_below(3);
    event.flags = random_word();
    return event;
}

static void survives_garbage(void)
{
    struct ledger ledger = {0};
    struct buffer out = {0};
    struct report report;

    for (unsigned i = 0; i < 10000; i++) {
        struct event event = garbage();

        ledger_apply(&ledger, &event);
    }
    report = report_of(&ledger);
    expect_equal(report.recorded + report.lost, 10000);
    vector_each (row, &report.devices) {
        uint64_t sum = 0;

        vector_each (account, &row->accounts)
            sum += account->at[NOW].bytes[RESERVED];
        expect_equal(sum, row->gauges[RESERVED].current);
    }
    report_write_json(&report, &out);
    report_write_text(&report, (struct text_style){0}, &out);
    expect(!out.failed);
    buffer_free(&out);
    report_free(&report);
    ledger_free(&ledger);
}

START_TEST(garbage_is_safe)
{
    for_seeds(30, survives_garbage);
}
END_TEST

static unsigned long mapped_pages(void)
{
    FILE *file = fopen("/proc/self/statm", "r");
    char line[128] = "";

    ck_assert(file && fgets(line, sizeof line, file));
    fclose(file);
    return strtoul(line, NULL, 10);
}

/* Every round has addresses, handles, pools and groups of its own, and leaves nothing live. */
static void churn(struct ledger *ledger, uint32_t from, uint32_t to)
{
    for (uint32_t round = from; round < to; round++) {
        uint64_t at = (uint64_t)round << 12;
        const struct event events[] = {
            ALLOC(1, at, 8),
            ALLOC(1, at, 8), /* the first one's free never comes */
            FREE(at),
            ALLOC(1, at + 1, 8, .kind = KIND_POOL, .flags = FLAG_IN_POOL, .parent = round),
            EVENT(POOL_END, .pool = round),
            FREE(at + 1),
            HANDLE(2, at + 2, 8),
            EVENT(MAP, .address = at, .size = 8, .handle = at + 2),
            FREE(at + 2),
            EVENT(UNMAP, .address = at, .size = 8),
            ALLOC(2, at + 3, 8, .parent = round),
            EVENT(GROUP_END, .group = round),
            EVENT(FAILED, .device = 1, .size = round),
            EVENT(NOTE, .name = round),
        };

        for (size_t i = 0; i < COUNT_OF(events); i++)
            ledger_apply(ledger, &events[i]);
    }
}

START_TEST(memory_does_not_follow_the_length_of_the_run)
{
    struct ledger ledger = {0};
    unsigned long before = mapped_pages();

    /* A leak of 8 bytes a round would take 3 MiB; the bounded tables take well under 1 MiB. */
    churn(&ledger, 1, getenv("UNIT_ROUNDS") ? 10000 : 400000);
    ck_assert_uint_le(mapped_pages(), before + (1 << 20) / sysconf(_SC_PAGESIZE));
    ledger_free(&ledger);
}
END_TEST

SUITE("ledger", plain_blocks, late_frees, pools, handles, probes, groups, everything_at_once,
      late_frees_of_one_address_count_on_their_own_devices,
      probe_counts_when_another_thread_frees_meanwhile, probe_does_not_move_the_time_of_a_peak,
      garbage_is_safe, memory_does_not_follow_the_length_of_the_run)
