#include "tools/export/perfetto/counters.h"

#include "tools/common/fail.h"

enum {
    SAMPLES_IN_STRETCH = 3
};

static void add_counter(struct counters *counters, struct counter counter)
{
    die_unless(vector_push(&counters->all, counter));
}

void counters_start(struct counters *counters, const struct history *history, uint64_t most_samples)
{
    const struct report *report = &history->loaded.report;
    uint64_t stretches;

    *counters = (struct counters){.history = history};
    add_counter(counters, (struct counter){.series = SERIES_PINNED, .peak = report->pinned.peak});
    vector_each (row, &report->devices) {
        add_counter(counters,
                    (struct counter){row, SERIES_RESERVED, .peak = row->gauges[RESERVED].peak});
        add_counter(counters,
                    (struct counter){row, SERIES_ALLOCATED, .peak = row->gauges[ALLOCATED].peak});
        add_counter(counters, (struct counter){row, SERIES_USED, .peak = row->usage.peak});
        vector_each (owner, &row->owners)
            add_counter(counters,
                        (struct counter){row, SERIES_OWNER, owner->name, .peak = owner->peak});
    }
    stretches = most_samples / SAMPLES_IN_STRETCH / (counters->all.count + 1);
    counters->stretch_length = history->events / (stretches ? stretches : 1) + 1;
}

/* Of a full stretch and one more sample, drops one that is not the highest, lowest or last. */
static void drop_one(struct counter *counter)
{
    struct sample *samples = &counter->samples.items[counter->stretch_at];
    size_t high = 0, low = 0, dropped = 0;

    for (size_t i = 1; i <= SAMPLES_IN_STRETCH; i++) {
        high = samples[i].value > samples[high].value ? i : high;
        low = samples[i].value < samples[low].value ? i : low;
    }
    while (dropped == high || dropped == low)
        dropped++;
    for (; dropped < SAMPLES_IN_STRETCH; dropped++)
        samples[dropped] = samples[dropped + 1];
    counter->samples.count--;
}

/* What stands above the report's peak is a block that is about to turn out to be a segment. */
static void keep_latest(struct counters *counters, struct counter *counter)
{
    uint64_t value = counter->latest.value, stretch;

    if (value == counter->last || value > counter->peak || value == UNKNOWN)
        return;
    stretch = counters->position / counters->stretch_length;
    counter->last = value;
    if (stretch != counter->stretch) {
        counter->stretch = stretch;
        counter->stretch_at = counter->samples.count;
    }
    die_unless(vector_push(&counter->samples, counter->latest));
    if (counter->samples.count - counter->stretch_at > SAMPLES_IN_STRETCH) {
        drop_one(counter);
        counters->is_thinned = true;
    }
}

static void note(struct counters *counters, struct counter *counter, const struct ledger *ledger,
                 uint64_t value)
{
    counter->latest = (struct sample){ledger->time, value};
    keep_latest(counters, counter);
}

/* A tensor that lowers the total has shown that the last rise was a segment, never in use. */
static void take_back_rise(struct counter *counter, uint64_t value)
{
    while (counter->samples.count) {
        const struct sample *last = &counter->samples.items[counter->samples.count - 1];

        if (last->value <= value || (counter->samples.count > 1 && last[-1].value > last->value))
            break;
        counter->samples.count--;
    }
    counter->last =
        counter->samples.count ? counter->samples.items[counter->samples.count - 1].value : 0;
    if (counter->stretch_at > counter->samples.count)
        counter->stretch_at = counter->samples.count;
}

static void read_totals(struct counter *first, const struct ledger *ledger, uint8_t id)
{
    struct counter *counter = first + SERIES_OWNER;

    for (enum measure measure = 0; measure < MEASURES; measure++)
        first[measure].latest =
            (struct sample){ledger->time, ledger->devices[id]->gauges[measure].current};
    /* The report lists a device's owners in the ledger's order. */
    vector_each (owner, &ledger->owners) {
        if (owner->device == id && counter < first + SERIES_OWNER + first->row->owners.count)
            counter++->latest = (struct sample){ledger->time, owner->reserved};
    }
}

static void keep_totals(struct counters *counters, struct counter *first)
{
    for (size_t i = 0; i < SERIES_OWNER + first->row->owners.count; i++)
        keep_latest(counters, first + i);
}

/* Handles that only probe how much fits leave no peak. So the totals after a new handle are kept
 * only once the next change has shown that it was no probe. */
static void note_device(struct counters *counters, const struct ledger *ledger,
                        const struct event *event, uint8_t id)
{
    const struct device *device = ledger->devices[id];
    struct counter *first = &counters->all.items[counters->first[id]];
    uint64_t allocated = device->gauges[ALLOCATED].current,
             never_mapped = counters->never_mapped[id];
    bool has_moved = device->reserved_changed == ledger->events;

    note(counters, first + SERIES_USED, ledger, device->usage.current);
    if (!has_moved && allocated == first[SERIES_ALLOCATED].latest.value &&
        device->never_mapped == never_mapped)
        return;
    counters->never_mapped[id] = device->never_mapped;
    if (device->never_mapped > never_mapped ||
        (device->never_mapped < never_mapped && has_moved && device->handle_refused)) {
        read_totals(first, ledger, id);
        return;
    }
    if (never_mapped || device->handle_refused)
        keep_totals(counters, first);
    if (event->type == EVENT_TENSOR && allocated < first[SERIES_ALLOCATED].last)
        take_back_rise(first + SERIES_ALLOCATED, allocated);
    read_totals(first, ledger, id);
    keep_totals(counters, first);
}

static void note_step(struct counters *counters, const struct ledger *ledger)
{
    uint64_t stretch = ledger->events / counters->stretch_length;
    size_t *count = &counters->steps.count;

    /* With a change of what is counted, the count starts again. */
    while (*count && counters->steps.items[*count - 1].value > ledger->steps)
        --*count;
    if (ledger->steps == (*count ? counters->steps.items[*count - 1].value : 0))
        return;
    if (*count && stretch == counters->step_stretch) {
        --*count;
        counters->is_thinned = true;
    }
    counters->step_stretch = stretch;
    die_unless(vector_push(&counters->steps, (struct sample){ledger->time, ledger->steps}));
}

void counters_see(void *argument, const struct ledger *ledger, const struct event *event)
{
    struct counters *counters = argument;
    const struct device *named = ledger->devices[event->device];
    const struct device_history *history;

    counters->position = ledger->events;
    if (named && event->device != DEVICE_PINNED && !counters->first[event->device] &&
        (history = history_device(counters->history, named))) {
        while (counters->all.items[counters->first[event->device]].row != history->row)
            counters->first[event->device]++;
        if (event->device > counters->last_device)
            counters->last_device = event->device;
    }
    if (ledger->devices[DEVICE_PINNED])
        note(counters, counters->all.items, ledger,
             ledger->devices[DEVICE_PINNED]->gauges[RESERVED].current);
    /* A free does not name its device. */
    for (unsigned id = 1; id <= counters->last_device; id++) {
        if (counters->first[id])
            note_device(counters, ledger, event, (uint8_t)id);
    }
    note_step(counters, ledger);
}

static void add_timeline(struct counter *counter)
{
    const struct timeline *timeline = &counter->row->timeline;

    for (uint64_t span = 0;
         timeline->span_length && span <= timeline->last && span < TIMELINE_SPANS; span++)
        die_unless(vector_push(&counter->samples,
                               (struct sample){span * timeline->span_length,
                                               timeline->highest[span][counter->series]}));
}

/* A summary's timeline leaves out handles that were never mapped, and has no pinned memory. */
static void add_peak(struct counter *counter, const struct gauge *gauge)
{
    size_t at = counter->samples.count;

    vector_each (sample, &counter->samples) {
        if (sample->value == gauge->peak)
            return;
    }
    die_unless(vector_push(&counter->samples, (struct sample){0}));
    for (; at && counter->samples.items[at - 1].time > gauge->peak_time; at--)
        counter->samples.items[at] = counter->samples.items[at - 1];
    counter->samples.items[at] = (struct sample){gauge->peak_time, gauge->peak};
}

void counters_finish(struct counters *counters)
{
    const struct report *report = &counters->history->loaded.report;
    bool is_summary = counters->history->is_summary;

    vector_each (counter, &counters->all) {
        const struct gauge *gauge = &report->pinned;
        uint64_t end = report->process.duration;

        keep_latest(counters, counter);
        if (counter->series == SERIES_USED || counter->series == SERIES_OWNER ||
            (!counter->row && !counter->peak))
            continue;
        if (counter->row)
            gauge = &counter->row->gauges[counter->series];
        if (counter->row && is_summary)
            add_timeline(counter);
        add_peak(counter, gauge);
        if (end < counter->samples.items[counter->samples.count - 1].time)
            end = counter->samples.items[counter->samples.count - 1].time;
        die_unless(vector_push(&counter->samples, (struct sample){end, gauge->current}));
    }
    for (size_t i = 0; is_summary && i < report->step_times.count && i < STEP_SAMPLES; i++)
        die_unless(
            vector_push(&counters->steps, (struct sample){report->step_times.samples[i].time,
                                                          report->step_times.samples[i].step}));
}

void counters_free(struct counters *counters)
{
    vector_each (counter, &counters->all)
        vector_free(&counter->samples);
    vector_free(&counters->all);
    vector_free(&counters->steps);
}
