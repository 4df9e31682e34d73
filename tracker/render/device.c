#include "tracker/render/device.h"

#include <string.h>

#include "tracker/analysis/findings/findings.h"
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
                           format_duration(view->gauges[ALLOCATED].peak_time).text);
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

/* The lines go first to a short table, then to mentions, to more rows, and to the timeline. */
void device_write_within(struct printer *printer, const struct report *report,
                         const struct report_device *device, size_t lines)
{
    const struct report_device *at_failure = at_the_end(report, device);
    const struct report_device *view = at_failure ? at_failure : device;
    enum moment moment = at_failure ? NOW : AT_ALLOCATED_PEAK;
    bool has_table = at_failure || device->gauges[ALLOCATED].peak, has_timeline;
    size_t for_mentions = left_of(lines, has_table ? DEVICE_SHORT : HEADING_LINES);
    struct buffer table = {0}, mentions = {0};
    struct printer draft = printer_draft(printer, &mentions);

    if (for_mentions)
        breakdown_mention_scopes(&draft, report, view, moment);
    sections_write_within(&draft, report, device, left_of(for_mentions, lines_in(&mentions)));
    if (for_mentions > lines_in(&mentions) && !has_run_out(report))
        write_failed_requests(&draft, device);
    if (for_mentions >= lines_in(&mentions) + TIP_LINES)
        advice_write_tip(&draft, report, device);
    lines = left_of(lines, HEADING_LINES + lines_in(&mentions));
    draft = printer_draft(printer, &table);
    if (!at_failure && device_has_budget(device))
        budget_write(&draft, report, device);
    else if (has_table)
        write_table(&draft, report, view, moment, lines);
    lines = left_of(lines, lines_in(&table));
    has_timeline = device->gauges[RESERVED].peak && lines >= TIMELINE_LINES;
    heading_write_device(printer, report, device, !has_timeline);
    if (has_timeline)
        timeline_write(printer, report, device);
    if (has_timeline && lines > TIMELINE_LINES)
        timeline_write_steps(printer, report, &device->timeline);
    printer_place(printer, &table);
    printer_place(printer, &mentions);
}

static void write_full_tables(struct printer *printer, const struct report *report,
                              const struct report_device *device)
{
    enum moment moment = report->stops_early ? NOW : AT_ALLOCATED_PEAK;

    if (report->stops_early)
        printer_format(printer, "\n  Live at %s (the peaks above are up to then)",
                       format_duration(report->process.duration).text);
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
