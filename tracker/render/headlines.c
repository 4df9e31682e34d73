#include "tracker/render/headlines.h"

#include "tracker/analysis/findings/oom.h"
#include "tracker/base/units.h"
#include "tracker/render/breakdown.h"

enum {
    MOST_SHOWN = 3,
    MOST_LINES = 6
};

static void write_one(struct printer *printer, const struct report *report,
                      const struct finding *finding)
{
    struct report with_lines = *report;
    const struct report_device *view = oom_view(report, finding);
    struct buffer message = {0};

    with_lines.shows_native_lines = true;
    finding_write_message(&message, &with_lines, finding);
    printer_colour(printer, finding->kind <= FINDING_BAD_FREE ? COLOUR_RED : COLOUR_YELLOW);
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

void headlines_write(struct printer *printer, const struct report *report)
{
    size_t counts[FINDING_NUMBERS] = {0}, hidden = 0;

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

void headlines_write_alert(struct printer *printer, const struct report *report)
{
    size_t counts[FINDING_NUMBERS] = {0}, shown = 0;

    vector_each (finding, &report->findings) {
        if (finding->kind < FINDING_OOM || finding->kind > FINDING_STRANDED ||
            counts[finding->kind]++ >= MOST_SHOWN)
            continue;
        if (!shown++) {
            printer_format(printer, "memtrack: process %d", report->process.pid);
            if (report->process.rank != RANK_UNKNOWN)
                printer_format(printer, ", rank %d,", report->process.rank);
            printer_format(printer, " ran out of %s memory\n",
                           finding->facts[OOM_IS_PINNED] ? "pinned host" : "device");
        }
        printer_format(printer, "\n");
        write_one(printer, report, finding);
    }
    if (shown)
        printer_format(printer, "\n");
}
