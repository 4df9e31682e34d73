#include "tools/common/load.h"

#include <stdarg.h>
#include <stdio.h>

#include "tools/common/fail.h"
#include "tools/common/open_trace.h"
#include "tools/common/progress.h"
#include "tracker/base/units.h"

void loaded_free(struct loaded *loaded)
{
    report_free(&loaded->report);
    trace_close(loaded->trace);
    loaded->trace = NULL;
}

__attribute__((format(printf, 2, 3))) static bool refuse(struct loaded *loaded, const char *format,
                                                         ...)
{
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(loaded->error, sizeof loaded->error, format, arguments);
    va_end(arguments);
    loaded_free(loaded);
    return false;
}

static bool read_through(struct loaded *loaded, bool for_moment)
{
    enum trace_state state;
    uint64_t counted = 0;

    while ((state = trace_advance(loaded->trace)) == TRACE_MORE) {
        uint64_t position = trace_position(loaded->trace);

        progress_add(position > counted ? position - counted : 0);
        counted = position;
    }
    if (state == TRACE_BAD)
        return refuse(loaded, "%s", trace_error(loaded->trace));
    if (for_moment && trace_is_summary(loaded->trace))
        return refuse(loaded,
                      "--at needs single events, but this trace holds a summary: it outgrew "
                      "MEMTRACK_TRACE_MAX, or its writes failed or stalled. Without --at, the "
                      "report shows its peak");
    trace_report(loaded->trace, &loaded->report);
    return true;
}

static bool replay(struct loaded *loaded, const char *path, struct trace_stop stop, bool for_moment)
{
    *loaded = (struct loaded){.trace = open_trace(path, stop)};
    return read_through(loaded, for_moment);
}

bool load_watching(struct loaded *loaded, const char *path, struct trace_watcher watcher,
                   enum additions additions)
{
    *loaded = (struct loaded){.trace = open_trace(path, TRACE_WHOLE)};
    trace_watch(loaded->trace, watcher);
    if (!read_through(loaded, false))
        return false;
    source_lines_add(trace_catalog(loaded->trace), additions);
    return true;
}

static bool find_peak(struct loaded *loaded, const char *path, bool or_summary, uint64_t *position)
{
    uint64_t highest = 0;

    if (!replay(loaded, path, TRACE_WHOLE, !or_summary))
        return false;
    vector_each (device, &loaded->report.devices) {
        if (device->gauges[ALLOCATED].peak > highest) {
            highest = device->gauges[ALLOCATED].peak;
            *position = device->peak_position;
        }
    }
    loaded_free(loaded);
    return true;
}

/* A peak may be gone within its own tick of the clock. Its time is still to show it. */
static bool find_peak_within_tick(const struct loaded *loaded, struct trace_stop *stop)
{
    vector_each (device, &loaded->report.devices) {
        const struct gauge *gauge = &device->gauges[ALLOCATED];

        if (gauge->peak_time == stop->time && gauge->current < gauge->peak) {
            stop->events = device->peak_position;
            return true;
        }
    }
    return false;
}

bool load(struct loaded *loaded, const char *path, struct when when, enum additions additions)
{
    const struct report *report = &loaded->report;
    struct trace_stop stop = TRACE_WHOLE;

    if (when.kind == WHEN_TIME)
        stop.time = when.time;
    if (when.kind == WHEN_PEAK && !find_peak(loaded, path, when.or_summary, &stop.events))
        return false;
    if (!replay(loaded, path, stop, when.kind != WHEN_ENDED && !when.or_summary))
        return false;
    if (when.kind == WHEN_TIME && !when.or_summary && find_peak_within_tick(loaded, &stop)) {
        loaded_free(loaded);
        if (!replay(loaded, path, stop, true))
            return false;
    }
    if (when.kind == WHEN_TIME && !when.or_ended && !report->stops_early &&
        when.time > report->process.duration)
        return refuse(loaded, "--at %s is past the end of this trace, which covers %s",
                      format_duration(when.time).text,
                      format_duration(report->process.duration).text);
    source_lines_add(trace_catalog(loaded->trace), additions);
    return true;
}
