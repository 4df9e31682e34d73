#include "tracker/render/headlines.h"

#include "tracker/analysis/findings/oom.h"
#include "tracker/base/units.h"
#include "tracker/render/breakdown.h"

enum {
    MOST_SHOWN = 3,
    MOST_LINES = 6
};

static void write_one(struct page *page, const struct report *report, const struct finding *finding)
{
    struct report with_lines = *report;
    const struct report_device *view = oom_view(report, finding);
    struct buffer message = {0};

    with_lines.shows_native_lines = true;
    finding_write_message(&message, &with_lines, finding);
    page_ink(page, finding->kind <= FINDING_BAD_FREE ? INK_RED : INK_YELLOW);
    page_print(page, "%s", finding_kind_name(finding->kind));
    page_ink(page, INK_PLAIN);
    page_print(page, "  ");
    page_paragraph(page, buffer_text(&message));
    buffer_free(&message);
    if (!view || !view->accounts.count)
        return;
    page_print(page, "\n  Live then (%s)\n",
               format_duration(view->gauges[ALLOCATED].peak_time).text);
    breakdown_write_owners(page, report, view, NOW);
    page_print(page, "\n");
    breakdown_write_lines(page, report, view, NOW, MOST_LINES);
    roles_write_remedy(page, view, NOW);
    cache_write_failure(page, report, view, finding->bytes);
}

void headlines_write(struct page *page, const struct report *report)
{
    size_t counts[FINDING_NUMBERS] = {0}, hidden = 0;

    vector_each (finding, &report->findings) {
        if (counts[finding->kind]++ >= MOST_SHOWN) {
            hidden++;
            continue;
        }
        page_print(page, "\n");
        write_one(page, report, finding);
    }
    if (hidden)
        page_print(page, "\n%zu smaller findings are in the JSON.\n", hidden);
}

void headlines_write_alert(struct page *page, const struct report *report)
{
    size_t counts[FINDING_NUMBERS] = {0}, shown = 0;

    vector_each (finding, &report->findings) {
        if (finding->kind < FINDING_OOM || finding->kind > FINDING_STRANDED ||
            counts[finding->kind]++ >= MOST_SHOWN)
            continue;
        if (!shown++) {
            page_print(page, "memtrack: process %d", report->process.pid);
            if (report->process.rank != RANK_UNKNOWN)
                page_print(page, ", rank %d,", report->process.rank);
            page_print(page, " ran out of %s memory\n",
                       finding->facts[OOM_IS_PINNED] ? "pinned host" : "device");
        }
        page_print(page, "\n");
        write_one(page, report, finding);
    }
    if (shown)
        page_print(page, "\n");
}
