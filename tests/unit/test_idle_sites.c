#include <string.h>

#include "tests/unit/unit.h"
#include "tracker/base/json.h"
#include "tracker/render/sections/section.h"
#include "tracker/trace/summary.h"

START_TEST(lists_2000_idle_sites_and_the_rest)
{
    static struct catalog catalog;
    static struct report_device device;
    struct buffer out = {0};
    size_t rows = 0;

    for (int i = 0; i < 2500; i++)
        ck_assert(vector_push(&device.cache.now.rows, (struct idle_site){.bytes = 7, 2}));
    cache_section.device_json(&(struct json){.out = &out, .depth = 1, .one_line_from = 1},
                              &(struct report){.catalog = &catalog}, &device);
    for (const char *at = out.data; (at = strstr(at, "\"label\"")); at++)
        rows++;
    ck_assert_uint_eq(rows, 2001);
    ck_assert(strstr(out.data, "\"bytes\": 3500, \"segments\": 1000, \"merged\": 500"));
}
END_TEST

START_TEST(a_summary_merges_idle_sites_to_fit)
{
    static struct catalog catalog;
    static struct report_device device;
    struct report report = {.catalog = &catalog, .devices = {.items = &device, .count = 1}};
    struct buffer out = {0};
    uint64_t bytes = 0;

    for (int i = 0; i < 50000; i++)
        ck_assert(vector_push(&device.cache.now.rows, (struct idle_site){.bytes = 7, 2}));
    summary_write(&out, &report, 64 << 10);
    ck_assert_uint_le(out.length, 64 << 10);
    vector_each (site, &device.cache.now.rows)
        bytes += site->bytes;
    ck_assert_uint_eq(bytes, 350000);
}
END_TEST

SUITE("idle_sites", lists_2000_idle_sites_and_the_rest, a_summary_merges_idle_sites_to_fit)
