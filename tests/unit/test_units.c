#include <stdio.h>
#include <string.h>

#include "tests/unit/unit.h"
#include "tracker/base/os.h"
#include "tracker/base/units.h"

#define GIB (UINT64_C(1) << 30)

/* Not ck_assert_str_eq, which would keep a pointer into the temporary. */
static void expect_figure(struct figure figure, const char *text)
{
    if (strcmp(figure.text, text) != 0)
        ck_abort_msg("\"%s\" is not \"%s\"", figure.text, text);
}

START_TEST(reads_sizes_as_people_type_them)
{
    static const struct {
        const char *text;
        uint64_t bytes;
    } sizes[] = {
        {"0", 0},
        {"512 B", 512},
        {"64k", 65536},
        {"64KB", 64000},
        {"3Mi", 3 << 20},
        {"20g", 20 * GIB},
        {"20 GiB", 20 * GIB},
        {"1.5G", 3 * GIB / 2},
        {".5gib", GIB / 2},
        {"2gb", 2000000000},
        {"1T", 1024 * GIB},
        {" '8G'\r\n", 8 * GIB},
        {"\u201c8\u00a0GiB\u201d", 8 * GIB},
        {"1.000000000000000000000000G", GIB},
    };

    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        uint64_t bytes = 1;

        ck_assert_msg(parse_size(span_trimmed(sizes[i].text), &bytes), "%s", sizes[i].text);
        ck_assert_uint_eq(bytes, sizes[i].bytes);
    }
}
END_TEST

START_TEST(refuses_what_is_not_a_size)
{
    static const char *const texts[] = {"",
                                        "G",
                                        ".",
                                        "-1G",
                                        "1.5",
                                        "1,5G",
                                        "1.2.3G",
                                        "1e9",
                                        "0x10",
                                        "20 GiBs",
                                        "20Q",
                                        "99999999T",
                                        "18446744073709551616"};

    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        uint64_t bytes;

        ck_assert_msg(!parse_size(span_trimmed(texts[i]), &bytes), "%s", texts[i]);
    }
}
END_TEST

START_TEST(reads_switches)
{
    static const char *const words[] = {"0", "1", "False", "TRUE", "no", "'yes'", "OFF", " on "};
    bool on = true;

    for (size_t i = 0; i < COUNT_OF(words); i++)
        ck_assert_msg(parse_switch(span_trimmed(words[i]), &on) && on == i % 2, "%s", words[i]);
    ck_assert(!parse_switch(span_trimmed("o"), &on));
    ck_assert(!parse_switch(span_trimmed("only"), &on));
}
END_TEST

START_TEST(rounds_figures_into_the_next_unit)
{
    expect_figure(format_size(1023), "1023 B");
    expect_figure(format_size(1024), "1.0 KiB");
    expect_figure(format_size(GIB - 1), "1.0 GiB");
    expect_figure(format_size(125 * GIB / 2), "62.5 GiB");
    expect_figure(format_size(UINT64_MAX), "16.0 EiB");
    expect_figure(format_duration(250 * MILLISECOND), "0.25 s");
    expect_figure(format_duration(9999 * MILLISECOND), "10.0 s");
    expect_figure(format_duration(99990 * MILLISECOND), "100 s");
    expect_figure(format_duration(3600 * SECOND - 1), "1 h 00 min");
    expect_figure(format_duration(SECOND * 60 * 185), "3 h 05 min");
    expect_figure(format_count(999), "999");
    expect_figure(format_count(4200), "4,200");
    expect_figure(format_count(UINT64_MAX), "18,446,744,073,709,551,615");
    ck_assert_uint_eq(percentage(2, 3), 67);
    ck_assert_uint_eq(percentage(UINT64_MAX / 2, UINT64_MAX), 50);
    ck_assert_uint_eq(percentage(1, 0), 0);
}
END_TEST

/* Every day up to 2106, which takes in the leap year 2000 and the common year 2100. */
static void dates_match_libc(void)
{
    for (uint64_t day = 0; day < 50000; day++) {
        uint64_t moment = day * 86400 * SECOND + random_below(86400 * SECOND);
        time_t seconds = (time_t)(moment / SECOND);
        struct tm parts;
        char text[64];
        size_t length = strftime(text, sizeof text, "%FT%T", gmtime_r(&seconds, &parts));

        snprintf(text + length, sizeof text - length, ".%03" PRIu64 "Z",
                 moment % SECOND / MILLISECOND);
        expect_figure(format_date(moment), text);
    }
}

START_TEST(formats_dates_as_gmtime_does)
{
    for_seeds(1, dates_match_libc);
}
END_TEST

SUITE("units", reads_sizes_as_people_type_them, refuses_what_is_not_a_size, reads_switches,
      rounds_figures_into_the_next_unit, formats_dates_as_gmtime_does)
