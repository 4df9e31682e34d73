#include "tracker/render/findings.h"

#include "tracker/analysis/findings/findings.h"
#include "tracker/base/units.h"
#include "tracker/render/breakdown.h"
#include "tracker/render/json_values.h"
#include "tracker/render/sections/cache.h"
#include "tracker/render/sections/holders.h"
#include "tracker/render/sections/shares.h"
#include "tracker/render/sections/sites.h"
#include "tracker/render/verdict.h"

enum {
    MOST_SHOWN = 3,
    MOST_LINES = 6
};

static bool is_error(const struct finding *finding)
{
    return finding_descriptor_of(finding->kind)->severity == SEVERITY_ERROR;
}

static void write_one(struct printer *printer, const struct report *report,
                      const struct finding *finding)
{
    struct report with_lines = *report;
    struct buffer message = {0};

    with_lines.shows_native_lines = true;
    finding_write_message(&message, &with_lines, finding);
    printer_colour(printer, is_error(finding) ? COLOUR_RED : COLOUR_YELLOW);
    printer_format(printer, "%s", finding_kind_name(finding->kind));
    printer_colour(printer, COLOUR_PLAIN);
    printer_format(printer, "  ");
    printer_paragraph(printer, buffer_text(&message));
    buffer_free(&message);
}

static void write_live(struct printer *printer, const struct report *report,
                       const struct finding *finding)
{
    const struct report_device *view = finding_live_then(report, finding);

    if (!view || !view->accounts.count)
        return;
    printer_format(printer, "\n  Live then (%s)\n",
                   report_moment(report, view->gauges[ALLOCATED].peak_time).text);
    breakdown_write_owners(printer, report, view, NOW);
    printer_format(printer, "\n");
    breakdown_write_lines(printer, report, view, NOW, MOST_LINES);
    cache_write_failure(printer, report, view, finding->bytes);
    holders_write(printer, report, view);
}

void findings_write_full(struct printer *printer, const struct report *report)
{
    vector_each (finding, &report->findings) {
        printer_format(printer, "\n");
        write_one(printer, report, finding);
        write_live(printer, report, finding);
    }
}

/* How many of each kind the verdict leaves to tell, and how many of those are told. */
struct choice {
    size_t open[FINDING_KIND_COUNT], shown[FINDING_KIND_COUNT];
};

/* Returns whether any were left out. */
static bool write_choice(struct printer *printer, const struct report *report,
                         const struct choice *choice)
{
    size_t seen[FINDING_KIND_COUNT] = {0}, hidden = 0, told = 0;
    struct buffer kinds = {0}, sentence = {0};

    vector_each (finding, &report->findings) {
        if (verdict_covers(report, finding))
            continue;
        printer_format(printer, "%s", told + hidden ? "" : "\n");
        if (seen[finding->kind]++ < choice->shown[finding->kind]) {
            write_one(printer, report, finding);
            told++;
            continue;
        }
        if (seen[finding->kind] == choice->shown[finding->kind] + 1)
            buffer_format(&kinds, "%s%s", hidden ? ", " : "", finding_kind_name(finding->kind));
        hidden++;
    }
    if (hidden) {
        buffer_format(&sentence, "%zu%s finding%s (%s): %smemtrack report --full", hidden,
                      told ? " more" : "", hidden == 1 ? "" : "s", buffer_text(&kinds),
                      printer->style.has_trace ? "see " : "set MEMTRACK_OUTPUT, and see ");
        printer_paragraph(printer, buffer_text(&sentence));
    }
    buffer_free(&kinds);
    buffer_free(&sentence);
    return hidden;
}

static size_t lines_of_choice(const struct printer *printer, const struct report *report,
                              const struct choice *choice)
{
    struct buffer text = {0};
    struct printer draft = printer_draft(printer, &text);
    size_t lines;

    write_choice(&draft, report, choice);
    lines = lines_in(&text);
    buffer_free(&text);
    return lines;
}

bool findings_write_within(struct printer *printer, const struct report *report, size_t lines,
                           size_t lines_with_repeats)
{
    struct choice choice = {0};

    vector_each (finding, &report->findings) {
        if (verdict_covers(report, finding))
            continue;
        choice.open[finding->kind]++;
        choice.shown[finding->kind] = is_error(finding);
    }
    for (size_t round = 0; round < MOST_SHOWN; round++) {
        for (size_t kind = 0; kind < FINDING_KIND_COUNT; kind++) {
            if (choice.shown[kind] != round || choice.open[kind] == round)
                continue;
            choice.shown[kind]++;
            if (lines_of_choice(printer, report, &choice) > (round ? lines_with_repeats : lines))
                choice.shown[kind]--;
        }
    }
    return write_choice(printer, report, &choice);
}

/* In it, `current` is as of the finding. */
static void write_live_json(struct json *json, const struct report *report,
                            const struct report_device *view)
{
    json_open(json, "live", '{', JSON_LINES);
    shares_write_json(json, "owners", report->catalog, view, BY_OWNER);
    roles_section.device_json(json, report, view);
    holders_section.device_json(json, report, view);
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
            descriptor->write_json(json, report, finding);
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
