/* A finding's stored id, its severity and its place in a report do not follow from one another. */
#include <string.h>

#include "tests/unit/unit.h"
#include "tracker/analysis/findings/findings.h"
#include "tracker/render/findings.h"
#include "tracker/render/verdict.h"
#include "tracker/trace/report_fields.h"

static struct catalog catalog;

/* By id, whatever the order of FINDING_KINDS. */
static const struct {
    const char *name;
    enum colour colour;
    bool is_in_alert;
} released[] = {
    [0] = {"use_after_free", COLOUR_RED, false},
    [1] = {"device_error", COLOUR_RED, false},
    [2] = {"oom", COLOUR_RED, true},
    [3] = {"fragmentation", COLOUR_RED, false},
    [4] = {"stranded", COLOUR_RED, false},
    [5] = {"bad_free", COLOUR_RED, false},
    [6] = {"growth", COLOUR_YELLOW, false},
    [7] = {"leak", COLOUR_YELLOW, false},
    [8] = {"gc", COLOUR_YELLOW, false},
    [9] = {"bypass", COLOUR_YELLOW, false},
    [10] = {"churn", COLOUR_YELLOW, false},
};

START_TEST(an_id_keeps_its_name_colour_and_alert)
{
    for (unsigned id = 0; id < COUNT_OF(released); id++) {
        struct finding finding = {.kind = finding_kind_with_id(id)};
        struct report report = {.catalog = &catalog, .findings = {.items = &finding, .count = 1}};
        struct buffer text = {0}, alert = {0}, heading = {0};

        expect_equal(finding_id(finding.kind), id);
        findings_write_full(&(struct printer){.out = &text, .style.colour = true}, &report);
        buffer_format(&heading, "\033[%dm%s\033", released[id].colour, released[id].name);
        expect(strstr(buffer_text(&text), buffer_text(&heading)));
        verdict_write_alert(&(struct printer){.out = &alert}, &report, false, false);
        expect_equal(alert.length != 0, released[id].is_in_alert);
        buffer_free(&text);
        buffer_free(&alert);
        buffer_free(&heading);
    }
}
END_TEST

/* Of a report that has two findings of each kind, and starts with the kind `first`. */
static struct buffer summary_from(unsigned first)
{
    struct report report = {0};
    struct buffer out = {0};

    for (unsigned i = 0; i < 2 * FINDING_KIND_COUNT; i++)
        expect(vector_push(
            &report.findings,
            (struct finding){.kind = (first + i / 2) % FINDING_KIND_COUNT, .bytes = 2 - i % 2}));
    wire_report(&(struct wire){.out = &out}, &report);
    report_free(&report);
    return out;
}

START_TEST(a_summary_is_the_same_in_any_order_and_reads_in_the_lists)
{
    struct buffer expected = summary_from(0);
    const uint8_t *bytes = (const uint8_t *)expected.data;
    struct report read = {0};

    for (unsigned first = 1; first < FINDING_KIND_COUNT; first++) {
        struct buffer other = summary_from(first);

        expect_equal(other.length, expected.length);
        expect(!memcmp(other.data, expected.data, expected.length));
        buffer_free(&other);
    }
    wire_report(&(struct wire){.at = bytes, .end = bytes + expected.length}, &read);
    expect_equal(read.findings.count, 2 * FINDING_KIND_COUNT);
    for (unsigned i = 0; i < read.findings.count; i++) {
        expect_equal(read.findings.items[i].kind, i / 2);
        expect_equal(read.findings.items[i].bytes, 2 - i % 2);
    }
    report_free(&read);
    buffer_free(&expected);
}
END_TEST

SUITE("finding_kinds", an_id_keeps_its_name_colour_and_alert,
      a_summary_is_the_same_in_any_order_and_reads_in_the_lists)
