#include <string.h>

#include "tests/unit/unit.h"
#include "tracker/settings.h"

static struct settings settings;

/* Returns the complaints. */
static const char *read_variable(const char *assignment)
{
    static struct buffer complaints;

    buffer_free(&complaints);
    memset(&settings, 0, sizeof settings);
    settings_read(&settings, (char *[]){"MEMORY=1", (char *)assignment, NULL}, &complaints);
    return buffer_text(&complaints);
}

static void expect_defaults(void)
{
    ck_assert_int_eq(settings.report.to, TO_STDERR);
    ck_assert_str_eq(settings.output, "");
    ck_assert_uint_eq(settings.ring, 1 << 20);
}

START_TEST(empty_means_unset)
{
    ck_assert_str_eq(read_variable(NULL), "");
    expect_defaults();
    ck_assert_str_eq(read_variable("MEMTRACK_RING= '' "), "");
    expect_defaults();
}
END_TEST

START_TEST(reads_good_values)
{
    ck_assert_str_eq(read_variable("MEMTRACK_RING=64 kib"), "");
    ck_assert_uint_eq(settings.ring, 65536);
    ck_assert_str_eq(read_variable("MEMTRACK_REPORT=OFF"), "");
    ck_assert_int_eq(settings.report.to, TO_NOWHERE);
    ck_assert_str_eq(read_variable("MEMTRACK_REPORT=\"Logs/a=%h.%r.%p\""), "");
    ck_assert_int_eq(settings.report.to, TO_FILE);
    ck_assert_str_eq(settings.report.pattern, "Logs/a=%h.%r.%p");
    ck_assert_str_eq(read_variable("MEMTRACK_OUTPUT= My runs "), "");
    ck_assert_str_eq(settings.output, "My runs");
}
END_TEST

START_TEST(bad_value_gets_one_line_and_the_default)
{
    static char too_long[PATH_MAX + 32] = "MEMTRACK_OUTPUT=";
    const char *const cases[][3] = {
        {"MEMTRACK_RING=63KiB", "MEMTRACK_RING=63KiB", "64KiB"},
        {"MEMTRACK_RING=a\nb", "MEMTRACK_RING=a\\x0ab", "size"},
        {"MEMTRACK_REPORT=a%", "MEMTRACK_REPORT=a%", "%p"},
        {"MEMTRACK_RIN=1", "MEMTRACK_RIN=1", "MEMTRACK_RING"},
        {too_long, "MEMTRACK_OUTPUT=aaa", "folder"},
    };

    memset(too_long + strlen(too_long), 'a', PATH_MAX);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *line = read_variable(cases[i][0]);

        ck_assert_ptr_eq(strstr(line, "memtrack:"), line);
        ck_assert_ptr_eq(strchr(line, '\n'), line + strlen(line) - 1);
        ck_assert_msg(strstr(line, cases[i][1]) && strstr(line, cases[i][2]), "%.200s", line);
        expect_defaults();
    }
}
END_TEST

SUITE("settings", empty_means_unset, reads_good_values, bad_value_gets_one_line_and_the_default)
