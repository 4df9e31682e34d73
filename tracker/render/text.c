#include "tracker/render/text.h"

#include <string.h>

#include "tracker/base/units.h"
#include "tracker/render/breakdown.h"
#include "tracker/render/ending.h"
#include "tracker/render/findings.h"
#include "tracker/render/sections/sections.h"

enum {
    MOST_LINES = 9,
    MOST_LINES_OF_A_MOMENT = 25,
    BARS = 32,
    BARS_COLUMN = 11
};

static void write_heading(struct printer *printer, const struct report *report)
{
    const struct process *process = &report->process;
    struct buffer command = {0}, facts = {0};

    for (size_t i = 0; i < COMMAND_WORDS && *process->command[i]; i++)
        buffer_format(&command, " %s", basename(process->command[i]));
    buffer_format(&facts, " (pid %d", process->pid);
    if (process->rank != RANK_UNKNOWN)
        buffer_format(&facts, ", rank %d", process->rank);
    buffer_format(&facts, "), %s", format_duration(process->duration).text);
    if (report->steps)
        buffer_format(&facts, ", %s %s", format_count(report->steps).text,
                      report_step_word(report, report->steps > 1));
    printer_colour(printer, COLOUR_BOLD);
    printer_format(printer, "memtrack:");
    printer_name(printer, buffer_text(&command), printer_room(printer) - facts.length);
    printer_colour(printer, COLOUR_PLAIN);
    printer_format(printer, "%s\n", buffer_text(&facts));
    buffer_free(&command);
    buffer_free(&facts);
}

static void write_device_name(struct printer *printer, const struct report *report,
                              const struct report_device *device)
{
    const char *backend = catalog_name(report->catalog, device->backend);
    const char *name = catalog_name(report->catalog, device->name);

    printer_format(printer, "\n");
    printer_colour(printer, COLOUR_BOLD);
    printer_name(printer, backend ? backend : "device", 16);
    printer_format(printer, device->index < 0 ? ":?" : ":%d", device->index);
    printer_colour(printer, COLOUR_PLAIN);
    if (name) {
        printer_format(printer, "  ");
        printer_name(printer, name, 32);
    }
}

static void write_timeline(struct printer *printer, const struct report *report,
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

/* Under the bars, the steps that ended there: the first, the last, and others where they fit. */
static void write_step_axis(struct printer *printer, const struct report *report,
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

static void write_peak(struct printer *printer, const struct report *report,
                       const struct report_device *device)
{
    const struct gauge *allocated = &device->gauges[ALLOCATED];

    printer_format(printer, "\n  When most was in use (%s",
                   format_duration(allocated->peak_time).text);
    if (allocated->peak_step < report->steps)
        printer_format(printer, ", %s %s", report_step_word(report, false),
                       format_count(allocated->peak_step + 1).text);
    else if (report->steps)
        printer_format(printer, ", after %s %s", report_step_word(report, false),
                       format_count(report->steps).text);
    printer_format(printer, ")\n");
    breakdown_write_owners(printer, report, device, AT_ALLOCATED_PEAK);
    printer_format(printer, "\n");
    breakdown_write_lines(printer, report, device, AT_ALLOCATED_PEAK, MOST_LINES);
    breakdown_write_scopes(printer, report, device, AT_ALLOCATED_PEAK);
    printer_format(printer, "\n");
}

static void write_chosen_moment(struct printer *printer, const struct report *report,
                                const struct report_device *device)
{
    printer_format(printer, "\n  Live at %s (the peaks above are up to then)\n",
                   format_duration(report->process.duration).text);
    breakdown_write_owners(printer, report, device, NOW);
    printer_format(printer, "\n");
    breakdown_write_lines(printer, report, device, NOW, MOST_LINES_OF_A_MOMENT);
    breakdown_write_scopes(printer, report, device, NOW);
    printer_format(printer, "\n");
}

static void write_device(struct printer *printer, const struct report *report,
                         const struct report_device *device)
{
    const struct gauge *reserved = &device->gauges[RESERVED];

    write_device_name(printer, report, device);
    printer_format(printer, "   peak reserved %s", format_size(reserved->peak).text);
    if (reserved->peak) {
        if (device->capacity)
            printer_format(printer, " (%u%%)", percentage(reserved->peak, device->capacity));
        printer_format(printer, " at %s\n", format_duration(reserved->peak_time).text);
        write_timeline(printer, report, device, RESERVED);
        write_timeline(printer, report, device, ALLOCATED);
        write_step_axis(printer, report, &device->timeline);
    } else if (device->usage.peak != UNKNOWN && !device->usage.device_wide) {
        printer_format(printer, ", yet the driver takes %s\n",
                       format_size(device->usage.peak).text);
    } else {
        printer_format(printer, "%s\n",
                       device->context_count ? ", but a context takes memory too" : "");
    }
    if (device->gauges[ALLOCATED].peak)
        (report->stops_early ? write_chosen_moment : write_peak)(printer, report, device);
    if (device->calls.failed)
        printer_format(printer, "  Requests that failed: %s\n",
                       format_count(device->calls.failed).text);
    sections_write_text(printer, report, device);
}

static void write_notes(struct printer *printer, const struct report *report)
{
    if (report->notes.length || !report->exact)
        printer_format(printer, "\n");
    if (!report->exact) {
        printer_colour(printer, COLOUR_YELLOW);
        printer_format(printer, "These totals may be wrong.");
        printer_colour(printer, COLOUR_PLAIN);
        printer_format(printer, "\n");
    }
    for (const char *note = NULL; (note = report_next_note(report, note));) {
        printer_format(printer, "note: ");
        printer_paragraph(printer, note);
    }
}

void report_write_text(const struct report *report, struct text_style style, struct buffer *out)
{
    struct printer *printer = &(struct printer){.out = out, .style = style};

    write_heading(printer, report);
    findings_write_text(printer, report);
    vector_each (device, &report->devices)
        write_device(printer, report, device);
    sections_write_text(printer, report, NULL);
    write_notes(printer, report);
}
