/* The rule for growth, on streams of plain blocks. */
#include <string.h>

#include "tests/unit/events.h"
#include "tests/unit/unit.h"
#include "tracker/analysis/findings/detector.h"
#include "tracker/analysis/findings/findings.h"
#include "tracker/ledger/ledger.h"

#define MIB (UINT64_C(1) << 20)

static struct catalog catalog;
static struct ledger ledger;
static struct report report;
static uint64_t now;
static uint16_t flags;

static uint32_t site(const char *owner, uint64_t offset)
{
    union {
        struct stack stack;
        uint32_t words[sizeof(struct stack) / sizeof(uint32_t) + 1];
    } made = {.stack = {.owner = catalog_add_name(&catalog, owner), .count = 1}};
    uint32_t binary = catalog_add_binary(&catalog, (struct binary){made.stack.owner, 0});

    made.words[COUNT_OF(made.words) - 1] =
        catalog_add_frame(&catalog, (struct frame){.offset = offset, .binary = binary});
    return catalog_add_stack(&catalog, &made.stack);
}

static void apply(struct event event)
{
    event.time = now;
    ledger.catalog = &catalog;
    ledger_apply(&ledger, &event);
}

static void take(uint32_t stack, uint64_t slot, uint64_t bytes)
{
    apply(ALLOC(1, (slot + 1) << 32, bytes, .stack = stack, .flags = flags));
}

static void give(uint64_t slot)
{
    apply(FREE((slot + 1) << 32));
}

/* A tenth of a second's work, with one temporary. */
static void work(uint64_t bytes)
{
    take(site("job", 1), 10000, bytes);
    give(10000);
    now += 100000000;
}

static void keep_blocks(const char *owner, uint64_t count)
{
    for (uint64_t slot = 0; slot < count; slot++) {
        take(site(owner, 2), slot, MIB);
        work(MIB);
    }
}

static void give_blocks(uint64_t count)
{
    while (count--)
        give(count);
}

static size_t count_findings(void)
{
    vector_free(&report.findings);
    report.catalog = &catalog;
    report.process.duration = now;
    growth_find(&report, &ledger);
    return report.findings.count;
}

static void expect_growth(uint64_t bytes, const char *words)
{
    struct buffer message = {0};

    expect_equal(count_findings(), 1);
    expect_equal(report.findings.items[0].bytes, bytes);
    finding_write_message(&message, &report, report.findings.items);
    ck_assert_msg(strstr(buffer_text(&message), words), "%s", buffer_text(&message));
    buffer_free(&message);
}

START_TEST(steps_give_the_rate_and_what_is_left)
{
    apply(EVENT(DEVICE, .device = 1, .capacity = 1000 * MIB,
                .backend = catalog_add_name(&catalog, "cuda")));
    for (uint64_t slot = 0; slot < 100; slot++) {
        take(site("job", 2), slot, 2 * MIB);
        apply(EVENT(STEP, .steps = 1));
    }
    expect_growth(200 * MIB, "2.0 MiB more every step");
    expect_growth(200 * MIB, "cuda:0 is full in 400 more steps");
}

START_TEST(growth_counts_whatever_was_freed_at_the_end)
{
    keep_blocks("job", 100);
    expect_growth(100 * MIB, "10.0 MiB more every second");
    give_blocks(100);
    expect_growth(100 * MIB, "in 100 blocks before it was freed");
}

static void use_a_device_of(uint64_t capacity)
{
    apply(EVENT(DEVICE, .device = 1, .capacity = capacity,
                .backend = catalog_add_name(&catalog, "cuda")));
}

START_TEST(one_percent_in_ten_rounds_is_growth)
{
    use_a_device_of(1000 * MIB);
    keep_blocks("job", 5);
    expect_equal(count_findings(), 0);
    give_blocks(5);
    keep_blocks("job", 10);
    expect_growth(10 * MIB, "10 blocks so far");
}

START_TEST(a_small_rise_is_growth_only_once_it_is_long)
{
    use_a_device_of(80000 * MIB);
    keep_blocks("job", 50);
    expect_equal(count_findings(), 0);
    give_blocks(50);
    keep_blocks("job", 100);
    expect_growth(100 * MIB, "100 blocks so far");
}

START_TEST(kilobytes_are_not_growth)
{
    for (uint64_t slot = 0; slot < 1000; slot++) {
        take(site("job", 2), slot, 512);
        apply(EVENT(STEP, .steps = 1));
    }
    expect_equal(count_findings(), 0);
}

START_TEST(the_sites_own_temporaries_are_left_out)
{
    for (uint64_t slot = 0; slot < 10; slot++) {
        for (uint64_t layer = 0; layer < 30; layer++)
            take(site("job", 2), 100 + layer, 64 * MIB);
        take(site("job", 2), slot, 10 * MIB);
        for (uint64_t layer = 0; layer < 30; layer++)
            give(100 + layer);
        apply(EVENT(STEP, .steps = 1));
    }
    expect_growth(100 * MIB, "in 10 blocks");
}

START_TEST(an_earlier_spike_hides_nothing)
{
    for (int pass = 0; pass < 3; pass++) {
        take(site("job", 2), 0, 5000 * MIB);
        give(0);
    }
    keep_blocks("job", 100);
    expect_growth(100 * MIB, "100 blocks so far");
}

START_TEST(an_allocators_segments_are_not_growth)
{
    flags = CALLER_ALLOCATOR << CALLER_SHIFT;
    keep_blocks("pytorch", 100);
    expect_equal(count_findings(), 0);
}

START_TEST(one_burst_is_not_growth)
{
    for (uint64_t slot = 0; slot < 500; slot++)
        take(site("job", 2), slot, MIB);
    expect_equal(count_findings(), 0);
}

START_TEST(what_is_loaded_and_then_used_is_not_growth)
{
    keep_blocks("job", 300);
    for (int step = 0; step < 600; step++)
        work(MIB);
    expect_equal(count_findings(), 0);
}

START_TEST(what_is_used_up_one_by_one_is_not_growth)
{
    keep_blocks("job", 100);
    for (uint64_t slot = 100; slot--;) {
        work(MIB);
        give(slot);
    }
    expect_equal(count_findings(), 0);
}

START_TEST(filling_and_emptying_by_habit_is_not_growth)
{
    for (int pass = 0; pass < 5; pass++) {
        keep_blocks("job", 100);
        give_blocks(100);
    }
    expect_equal(count_findings(), 0);
    keep_blocks("job", 400);
    expect_growth(400 * MIB, "400 blocks so far");
}

static void enlarge_block(bool inputs_grow_too)
{
    for (uint64_t slot = 0; slot < 100; slot++) {
        work(inputs_grow_too ? (slot + 1) * MIB : MIB);
        take(site("job", 2), slot, (slot + 1) * MIB);
        if (slot)
            give(slot - 1);
    }
}

START_TEST(one_block_can_grow)
{
    enlarge_block(false);
    expect_growth(100 * MIB, "one growing block");
}

START_TEST(a_block_that_follows_its_inputs_is_not_growth)
{
    enlarge_block(true);
    expect_equal(count_findings(), 0);
}

START_TEST(many_sites_at_once_make_three_findings)
{
    uint64_t bytes = 0;

    for (uint64_t slot = 0; slot < 1000; slot++) {
        take(site("job", 2 + slot % 10), slot, MIB);
        work(MIB);
    }
    expect_equal(count_findings(), 3);
    vector_each (finding, &report.findings)
        bytes += finding->bytes;
    expect_equal(bytes, 1000 * MIB);
}

SUITE("growth", steps_give_the_rate_and_what_is_left, growth_counts_whatever_was_freed_at_the_end,
      one_percent_in_ten_rounds_is_growth, a_small_rise_is_growth_only_once_it_is_long,
      kilobytes_are_not_growth, the_sites_own_temporaries_are_left_out,
      an_earlier_spike_hides_nothing, an_allocators_segments_are_not_growth,
      one_burst_is_not_growth, what_is_loaded_and_then_used_is_not_growth,
      what_is_used_up_one_by_one_is_not_growth, filling_and_emptying_by_habit_is_not_growth,
      one_block_can_grow, a_block_that_follows_its_inputs_is_not_growth,
      many_sites_at_once_make_three_findings)
