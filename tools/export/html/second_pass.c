#include "tools/export/html/second_pass.h"

#include "tools/common/fail.h"
#include "tools/common/open_trace.h"
#include "tools/common/progress.h"

struct replay {
    VECTOR(struct series *) series;
    uint64_t due; /* the next position at which a moment is due */
};

static void take_due(struct replay *replay, const struct ledger *ledger)
{
    replay->due = NOTHING_DUE;
    vector_each (series, &replay->series) {
        uint64_t due = series_take_due(*series, ledger);

        replay->due = due < replay->due ? due : replay->due;
    }
}

static void see(void *argument, const struct ledger *ledger, const struct event *event)
{
    struct replay *replay = argument;

    (void)event;
    if (ledger->events >= replay->due)
        take_due(replay, ledger);
}

static void read_again(struct replay *replay, const char *path)
{
    struct trace *trace = open_trace(path, TRACE_WHOLE);
    uint64_t counted = 0;

    take_due(replay, NULL);
    trace_watch(trace, (struct trace_watcher){see, replay});
    while (replay->due != NOTHING_DUE && trace_advance(trace) == TRACE_MORE) {
        progress_add(trace_position(trace) > counted ? trace_position(trace) - counted : 0);
        counted = trace_position(trace);
    }
    trace_close(trace);
}

bool second_pass_add_moments(struct buffer *texts, struct html_reading *reading, size_t room)
{
    const struct report *report = &reading->loaded.report;
    struct replay replay = {0};

    vector_each (device, &report->devices) {
        struct series *series = series_new(reading, device, room / report->devices.count);

        die_unless(vector_push(&replay.series, series));
    }
    read_again(&replay, reading->path);
    vector_each (series, &replay.series) {
        series_write(*series, texts++);
        series_free(*series);
    }
    vector_free(&replay.series);
    return replay.due == NOTHING_DUE;
}
