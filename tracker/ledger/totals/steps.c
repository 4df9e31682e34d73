#include "tracker/ledger/totals/steps.h"

#include "tracker/ledger/totals/devices.h"
#include "tracker/ledger/totals/step_sizes.h"

struct scale {
    uint64_t from, to;
};

/* No moment so far is later than the last of the steps that have now ended. */
static void rescale(uint64_t *step, struct scale scale)
{
    double scaled = (double)*step * (double)scale.to / (double)scale.from;

    *step = scaled < (double)scale.to ? (uint64_t)scaled : scale.to - 1;
}

static void rescale_stretch(struct stretch *stretch, struct scale scale)
{
    rescale(&stretch->first.point.step, scale);
    rescale(&stretch->latest.point.step, scale);
    rescale(&stretch->second_step.step, scale);
    rescale(&stretch->latest_step.step, scale);
    rescale(&stretch->top.point.step, scale);
    rescale(&stretch->ended.step, scale);
}

static void renumber(struct ledger *ledger, struct scale scale)
{
    for (size_t id = 0; id < MAX_DEVICES; id++) {
        for (enum measure measure = 0; ledger->devices[id] && measure < MEASURES; measure++)
            rescale(&ledger->devices[id]->gauges[measure].peak_step, scale);
    }
    vector_each (watch, &ledger->growth.watches) {
        rescale_stretch(&watch->current, scale);
        rescale_stretch(&watch->past, scale);
    }
    vector_each (launch, &ledger->launch_log.record.launches)
        rescale(&launch->step, scale);
}

/* Keeps the samples that fall on a step of the new count. */
static void resample(struct step_times *times, struct scale scale)
{
    uint64_t each = scale.from % scale.to ? 0 : scale.from / scale.to, kept = 0;

    for (uint64_t i = 0; each && i < times->count; i++) {
        struct step_time sample = times->samples[i];

        if (sample.step % each == 0 && sample.step < scale.from)
            times->samples[kept++] = (struct step_time){sample.step / each, sample.time};
    }
    times->count = kept;
}

static void note_time(struct step_times *times, struct step_time sample)
{
    struct step_time *samples = times->samples;
    uint64_t count = times->count;

    /* The last sample moves on until it is as far from its neighbour as the first two are. */
    if (count > 2 &&
        samples[count - 1].step - samples[count - 2].step < samples[1].step - samples[0].step) {
        samples[count - 1] = sample;
        return;
    }
    if (count == STEP_SAMPLES) {
        times->count = STEP_SAMPLES / 2;
        for (uint64_t i = 1; i < times->count; i++)
            samples[i] = samples[2 * i];
    }
    samples[times->count++] = sample;
}

void steps_set(struct ledger *ledger, enum step_source source, uint64_t count)
{
    bool is_marked = ledger->steps && ledger->step_source == STEPS_MARKED;

    if (!count || (is_marked && source != STEPS_MARKED) ||
        (source == ledger->step_source && count == ledger->steps))
        return;
    /* A peak belongs to the step in which it was reached. */
    for (size_t id = 0; id < MAX_DEVICES; id++) {
        if (ledger->devices[id] && !ledger->devices[id]->never_mapped)
            device_settle(ledger, ledger->devices[id]);
    }
    if (source != ledger->step_source && ledger->steps) {
        renumber(ledger, (struct scale){ledger->steps, count});
        resample(&ledger->step_times, (struct scale){ledger->steps, count});
    }
    step_sizes_end_step(ledger);
    ledger->step_source = source;
    ledger->steps = count;
    note_time(&ledger->step_times, (struct step_time){count, ledger->time});
}

void steps_count(struct ledger *ledger, const struct event *event)
{
    steps_set(ledger, STEPS_MARKED,
              (ledger->step_source == STEPS_MARKED ? ledger->steps : 0) + event->steps);
}
