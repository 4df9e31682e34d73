#include "tools/cli/command/at_option.h"

#include "tracker/base/units.h"

bool when_parse(struct when *when, const char *text, const struct arguments *arguments)
{
    when->kind = span_is(span_trimmed(text), "peak") ? WHEN_PEAK : WHEN_TIME;
    if (when->kind == WHEN_PEAK || parse_duration(span_trimmed(text), &when->time))
        return true;
    fail_usage(arguments, "--at '%s' is not a time such as 90, 1.5s or 5m, or 'peak'", text);
    return false;
}
