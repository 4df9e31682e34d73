/* The first byte picks a setting and the rest is its value. A value is taken, within its bounds, or
 * it changes nothing and gets one printable line that names the setting. */
#include <assert.h>
#include <stdio.h>
#include <string.h>

#include "tracker/settings.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_alone(struct settings *settings, char *assignment, struct buffer *complaints)
{
    memset(settings, 0, sizeof *settings);
    settings_read(settings, (char *[]){assignment, NULL}, complaints);
}

static void check_bounds(const struct settings *settings)
{
    assert(settings->ring >= 64 << 10 && settings->ring <= 1 << 30);
    assert(settings->depth >= 1 && settings->depth <= DEEPEST_STACK);
    assert(settings->trace_max >= 64 << 10 && settings->kernels <= 1000000);
    assert(!settings->interval || settings->interval >= 100000000);
    assert(settings->report.to != TO_FILE || *settings->report.pattern);
    for (int index = 0; index < LIMITED_DEVICES; index++)
        assert(limits_cap(&settings->limit, index, INT64_MAX) <= INT64_MAX);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct settings settings, defaults;
    static struct buffer complaints;
    static char assignment[2 * PATH_MAX];
    const char *name;

    if (!size)
        return 0;
    name = setting_table[*data % setting_count].name;
    snprintf(assignment, sizeof assignment, SETTING_PREFIX "%s=%.*s", name, (int)size - 1,
             data + 1);
    buffer_truncate(&complaints, 0);
    read_alone(&defaults, NULL, &complaints);
    read_alone(&settings, assignment, &complaints);
    check_bounds(&settings);
    if (!complaints.length)
        return 0;
    assert(!memcmp((char *)&settings, (char *)&defaults, sizeof settings));
    assert(strstr(complaints.data, name) && strstr(complaints.data, "expected"));
    for (size_t i = 0; i < complaints.length; i++)
        assert(((uint8_t)complaints.data[i] < ' ') == (i == complaints.length - 1));
    return 0;
}
