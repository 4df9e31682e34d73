#include "tracker/render/findings.h"

#include "tracker/analysis/findings/findings.h"
#include "tracker/base/units.h"
#include "tracker/render/breakdown.h"
#include "tracker/render/json_values.h"
#include "tracker/render/roles.h"
#include "tracker/render/sections/cache.h"
#include "tracker/render/sections/section.h"
#include "tracker/render/sections/shares.h"
#include "tracker/render/sections/sites.h"

enum {
    MOST_SHOWN = 3,
    MOST_LINES = 6
};

static void write_one(struct printer *printer, const struct report *report,
                      const struct finding *finding)
{
    struct report with_lines = *report;
    const struct report_device *view = finding_live_then(report, finding);
    bool is_error = finding_descriptor_of(finding->kind)->severity == SEVERITY_ERROR;
    struct buffer message = {0};

    with_lines.shows_native_lines = true;
    finding_write_message(&message, &with_lines, finding);
    printer_colour(printer, is_error ? COLOUR_RED : COLOUR_YELLOW);
    printer_format(printer, "%s", finding_kind_name(finding->kind));
    printer_colour(printer, COLOUR_PLAIN);
    printer_format(printer, "  ");
    printer_paragraph(printer, buffer_text(&message));
    buffer_free(&message);
    if (!view || !view->accounts.count)
        return;
    printer_format(printer, "\n  Live then (%s)\n",
                   format_duration(view->gauges[ALLOCATED].peak_time).text);
    breakdown_write_owners(printer, report, view, NOW);
    printer_format(printer, "\n");
    breakdown_write_lines(printer, report, view, NOW, MOST_LINES);
    roles_write_remedy(printer, view, NOW);
    cache_write_failure(printer, report, view, finding->bytes);
}

void findings_write_text(struct printer *printer, const struct report *report)
{
    size_t counts[FINDING_KIND_COUNT] = {0}, hidden = 0;

    vector_each (finding, &report->findings) {
        if (counts[finding->kind]++ >= MOST_SHOWN) {
            hidden++;
            continue;
        }
        printer_format(printer, "\n");
        write_one(printer, report, finding);
    }
    if (hidden)
        printer_format(printer, "\n%zu smaller findings are in the JSON.\n", hidden);
}

void findings_write_alert(struct printer *printer, const struct report *report)
{
    size_t counts[FINDING_KIND_COUNT] = {0}, shown = 0;

    vector_each (finding, &report->findings) {
        const struct finding_descriptor *descriptor = finding_descriptor_of(finding->kind);

        if (!descriptor->memory_that_ran_out || counts[finding->kind]++ >= MOST_SHOWN)
            continue;
        if (!shown++) {
            printer_format(printer, "memtrack: process %d", report->process.pid);
            if (report->process.rank != RANK_UNKNOWN)
                printer_format(printer, ", rank %d,", report->process.rank);
            printer_format(printer, " ran out of %s memory\n",
                           descriptor->memory_that_ran_out(finding));
        }
        printer_format(printer, "\n");
        write_one(printer, report, finding);
    }
    if (shown)
        printer_format(printer, "\n");
}

/* In it, `current` is as of the finding. */
static void write_live_json(struct json *json, const struct report *report,
                            const struct report_device *view)
{
    json_open(json, "live", '{', JSON_LINES);
    shares_write_json(json, "owners", report->catalog, view, BY_OWNER);
    roles_section.device_json(json, report, view);
    cache_section.device_json(json, report, view);
    sites_write_json(json, "sites", report->catalog, view, BY_SITE_IN_USE);
    json_close(json, '}');
}

void findings_write_json(struct json *json, const struct report *report)
{
    struct buffer message = {0};

    json_open(json, "findings", '[', JSON_LINES);
    vector_each (finding, &report->findings) {
        const struct finding_descriptor *descriptor = finding_descriptor_of(finding->kind);
        const struct report_device *view = finding_live_then(report, finding);

        buffer_truncate(&message, 0);
        finding_write_message(&message, report, finding);
        json_open(json, NULL, '{', JSON_LINES);
        json_string(json, "kind", finding_kind_name(finding->kind));
        json_string(json, "backend", catalog_name(report->catalog, finding->backend));
        json_number_or_null(json, "device", (uint64_t)finding->index, finding->index >= 0);
        json_number(json, "bytes", finding->bytes);
        json_string(json, "message", buffer_text(&message));
        json_write_stack(json, "frames", report->catalog, finding->stack);
        if (descriptor->write_json)
            descriptor->write_json(json, finding);
        if (view)
            write_live_json(json, report, view);
        if (finding->allocated_by)
            json_write_stack(json, "allocated_frames", report->catalog, finding->allocated_by);
        if (finding->freed_by)
            json_write_stack(json, "freed_frames", report->catalog, finding->freed_by);
        json_close(json, '}');
    }
    json_close(json, ']');
    buffer_free(&message);
}
