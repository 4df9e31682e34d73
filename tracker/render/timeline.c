#include "tracker/render/timeline.h"

#include <string.h>

#include "tracker/base/units.h"
#include "tracker/render/ending.h"

enum {
    BARS = 32,
    BARS_COLUMN = 11
};

static void write_bars(struct printer *printer, const struct report *report,
                       const struct report_device *device, enum measure measure)
{
    const struct timeline *timeline = &device->timeline;
    uint64_t bars[BARS] = {0}, spans = timeline->last + 1;

    for (uint64_t bar = 0; bar < BARS; bar++) {
        uint64_t span = bar * spans / BARS;

        do {
            if (timeline->highest[span][measure] > bars[bar])
                bars[bar] = timeline->highest[span][measure];
        } while (++span < (bar + 1) * spans / BARS);
        /* A segment counts as in use for the instant before its first tensor. */
        if (bars[bar] > device->gauges[measure].peak)
            bars[bar] = device->gauges[measure].peak;
    }
    printer_format(printer, "  %-9s", measure == RESERVED ? "reserved" : "in use");
    printer_colour(printer, COLOUR_CYAN);
    printer_bars(printer, bars, BARS, device->gauges[RESERVED].peak);
    printer_colour(printer, COLOUR_PLAIN);
    printer_format(printer, "  peak %10s   %s: %s\n",
                   format_size(device->gauges[measure].peak).text, end_in_words(report),
                   format_size(device->gauges[measure].current).text);
}

void timeline_write(struct printer *printer, const struct report *report,
                    const struct report_device *device)
{
    write_bars(printer, report, device, RESERVED);
    write_bars(printer, report, device, ALLOCATED);
}

void timeline_write_steps(struct printer *printer, const struct report *report,
                          const struct timeline *timeline)
{
    const struct step_times *times = &report->step_times;
    double length = (double)timeline->span_length * (double)(timeline->last + 1);
    size_t columns[STEP_SAMPLES];

    if (!times->count || !timeline->span_length)
        return;
    for (uint64_t i = 0; i < times->count; i++) {
        double bar = (double)times->samples[i].time / length * BARS;

        columns[i] = BARS_COLUMN + (bar < BARS ? (size_t)bar : BARS - 1);
    }
    printer_format(printer, "  %s", report->step_source == STEPS_BACKWARD ? "passes" : "steps");
    for (uint64_t i = 0; i < times->count; i++) {
        struct figure step = format_count(times->samples[i].step);

        if (i + 1 < times->count &&
            (columns[i] < printer->column ||
             columns[i] + strlen(step.text) + 1 >= columns[times->count - 1]))
            continue;
        printer_pad_to(printer, columns[i]);
        printer_format(printer, "^%s%s", step.text, i + 1 < times->count ? " " : "\n");
    }
}
