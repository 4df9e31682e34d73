#include "tracker/render/device.h"

#include <string.h>

#include "tracker/analysis/findings/findings.h"
#include "tracker/analysis/opaque_pools.h"
#include "tracker/analysis/shares.h"
#include "tracker/base/units.h"
#include "tracker/render/advice.h"
#include "tracker/render/breakdown.h"
#include "tracker/render/headings.h"
#include "tracker/render/overview.h"
#include "tracker/render/sections/budget.h"
#include "tracker/render/sections/sections.h"
#include "tracker/render/timeline.h"
#include "tracker/render/verdict.h"

enum {
    MOST_LINES = 9,
    MOST_LINES_OF_A_MOMENT = 25,
    MOST_LINES_LIVE = 6,
    HEADING_LINES = 2,
    TIP_LINES = 2
};

static void write_failed_requests(struct printer *printer, const struct report_device *device)
{
    if (device->calls.failed)
        printer_format(printer, "  Requests that failed: %s\n",
                       format_count(device->calls.failed).text);
}

/* What was live at the failure that ended the job, if that was on this device. */
static const struct report_device *at_the_end(const struct report *report,
                                              const struct report_device *device)
{
    const struct finding *failure = verdict_of(report);
    const struct report_device *view = failure ? finding_live_then(report, failure) : NULL;

    return view && view->accounts.count && failure->backend == device->backend &&
                   failure->index == device->index
               ? view
               : NULL;
}

/* No row has the sum of the roles, which is the figure that the framework gives. */
static void end_title(struct printer *printer, uint64_t by_role)
{
    if (by_role && printer_room(printer) >= strlen(", 1023.9 MiB in tensors (roles are inferred)"))
        printer_format(printer, ", %s in tensors", format_size(by_role).text);
    printer_format(printer, "%s\n", by_role ? " (roles are inferred)" : "");
}

/* `view` is the device itself, for its peak. */
static void write_table(struct printer *printer, const struct report *report,
                        const struct report_device *view, enum moment moment, size_t lines)
{
    struct overview overview = overview_of(report, view, moment);
    struct buffer text = {0};
    struct printer draft = printer_draft(printer, &text);

    do {
        buffer_truncate(&text, 0);
        if (moment == NOW)
            printer_format(&draft, "\n  When it ran out (%s)",
                           report_moment(report, view->gauges[ALLOCATED].peak_time).text);
        else
            heading_write_peak(&draft, report, view);
        end_title(&draft, overview.by_role);
        overview_write(&draft, &overview, view, moment);
    } while (lines_in(&text) > lines && overview_shorten(&overview));
    printer_place(printer, &text);
    vector_free(&overview.rows);
}

static bool has_run_out(const struct report *report)
{
    vector_each (finding, &report->findings) {
        if (finding->kind == FINDING_OOM)
            return true;
    }
    return false;
}

static void write_mentions(struct printer *printer, const struct report *report,
                           const struct report_device *device, const struct report_device *view,
                           size_t lines)
{
    if (lines)
        breakdown_mention_scopes(printer, report, view, view == device ? AT_ALLOCATED_PEAK : NOW);
    sections_write_within(printer, report, device, left_of(lines, lines_in(printer->out)));
    if (lines > lines_in(printer->out) && !has_run_out(report))
        write_failed_requests(printer, device);
    if (lines >= lines_in(printer->out) + TIP_LINES)
        advice_write_tip(printer, report, device);
}

/* What a budget leaves out: the figure of the moment, and the cache in it. */
static void write_peak_in_a_line(struct printer *printer, const struct report *report,
                                 const struct report_device *device)
{
    bool is_sampled = device->usage.overhead[AT_ALLOCATED_PEAK] != UNKNOWN;
    struct breakdown breakdown;
    uint64_t cached = 0;

    breakdown_of(&breakdown, report, device, AT_ALLOCATED_PEAK);
    for (size_t i = 0; i < breakdown.count; i++)
        cached += breakdown.parts[i].kind == HELD_CACHED ? breakdown.parts[i].bytes : 0;
    printer_format(printer, "  When most was in use: %s %s", format_size(breakdown.total).text,
                   is_sampled ? breakdown.label : "reserved");
    if (cached > breakdown.total / 200)
        printer_format(printer, ", of which %s cached", format_size(cached).text);
    printer_format(printer, "\n");
}

/* A budget cannot be shortened, and has no remark for a pool that hides its contents. */
static void try_budget(struct printer *printer, const struct report *report,
                       const struct report_device *device, size_t lines)
{
    vector_each (owner, &device->owners) {
        if (opaque_framework_of(owner_name(report->catalog, owner->name)) &&
            opaque_bytes(device, owner->name, AT_ALLOCATED_PEAK))
            return;
    }
    budget_write(printer, report, device);
    write_peak_in_a_line(printer, report, device);
    if (lines_in(printer->out) > lines)
        buffer_truncate(printer->out, 0);
}

static void write_live(struct printer *printer, const struct report *report,
                       const struct report_device *device)
{
    if (!printer->style.is_from_job || report->process.end != END_RUNNING ||
        !device->gauges[RESERVED].peak)
        return;
    printer_format(printer, "\n  Live now: %s in use, of %s reserved\n",
                   format_size(device->gauges[ALLOCATED].current).text,
                   format_size(device->gauges[RESERVED].current).text);
    breakdown_write_lines(printer, report, device, NOW, MOST_LINES_LIVE);
}

/* The lines go first to a short table, then to mentions, to
 * more rows, and to the timeline. */
void device_write_within(struct printer *printer, const struct report *report,
                         const struct report_device *device, size_t lines)
{
    const struct report_device *at_failure = at_the_end(report, device);
    const struct report_device *view = at_failure ? at_failure : device;
    struct buffer table = {0}, mentions = {0};
    struct printer of_table = printer_draft(printer, &table);
    struct printer of_mentions = printer_draft(printer, &mentions);
    bool needs_table, has_timeline;

    lines = left_of(lines, HEADING_LINES);
    if (!at_failure && device_has_budget(device))
        try_budget(&of_table, report, device, lines);
    needs_table = !table.length && (at_failure || device->gauges[ALLOCATED].peak);
    write_mentions(&of_mentions, report, device, view,
                   left_of(lines, needs_table ? DEVICE_SHORT - HEADING_LINES : lines_in(&table)));
    lines = left_of(lines, lines_in(&mentions));
    if (needs_table)
        write_table(&of_table, report, view, at_failure ? NOW : AT_ALLOCATED_PEAK, lines);
    lines = left_of(lines, lines_in(&table));
    has_timeline = device->gauges[RESERVED].peak && lines >= TIMELINE_LINES;
    heading_write_device(printer, report, device, !has_timeline);
    if (has_timeline)
        timeline_write(printer, report, device);
    if (has_timeline && lines > TIMELINE_LINES)
        timeline_write_steps(printer, report, &device->timeline);
    printer_place(printer, &table);
    printer_place(printer, &mentions);
    write_live(printer, report, device);
}

static void write_full_tables(struct printer *printer, const struct report *report,
                              const struct report_device *device)
{
    enum moment moment = report->stops_early ? NOW : AT_ALLOCATED_PEAK;

    if (report->stops_early)
        printer_format(printer, "\n  Live at %s (the peaks above are up to then)",
                       report_moment(report, report->process.duration).text);
    else
        heading_write_peak(printer, report, device);
    printer_format(printer, "\n");
    breakdown_write_owners(printer, report, device, moment);
    printer_format(printer, "\n");
    breakdown_write_lines(printer, report, device, moment,
                          report->stops_early ? MOST_LINES_OF_A_MOMENT : MOST_LINES);
    breakdown_write_scopes(printer, report, device, moment);
    printer_format(printer, "\n");
}

void device_write_full(struct printer *printer, const struct report *report,
                       const struct report_device *device)
{
    heading_write_device(printer, report, device, false);
    if (device->gauges[RESERVED].peak) {
        timeline_write(printer, report, device);
        timeline_write_steps(printer, report, &device->timeline);
    }
    if (device->gauges[ALLOCATED].peak)
        write_full_tables(printer, report, device);
    write_failed_requests(printer, device);
    sections_write_text(printer, report, device);
    advice_write_tip(printer, report, device);
}
