#include "tracker/render/text.h"

#include "tracker/render/device.h"
#include "tracker/render/findings.h"
#include "tracker/render/headings.h"
#include "tracker/render/sections/launches.h"
#include "tracker/render/sections/sections.h"
#include "tracker/render/verdict.h"

static void write_opening(struct printer *printer, const struct report *report)
{
    struct buffer verdict = {0};
    struct printer draft = printer_draft(printer, &verdict);

    heading_write_report(printer, report);
    verdict_write(&draft, report);
    printer_format(printer, "%s", verdict.length ? "\n" : "");
    printer_place(printer, &verdict);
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

static void write_full(struct printer *printer, const struct report *report)
{
    write_opening(printer, report);
    findings_write_full(printer, report);
    vector_each (device, &report->devices)
        device_write_full(printer, report, device);
    sections_write_text(printer, report, NULL);
    launches_write_text(printer, report);
    write_notes(printer, report);
}

/* The verdict, errors and notes are never cut. The first device has what they and the findings
 * leave. Launches were asked for, and come on top. */
static void write_screen(struct printer *printer, const struct report *report)
{
    struct buffer top = {0}, closing = {0}, notes = {0};
    struct printer draft = printer_draft(printer, &closing);
    size_t lines, taken;
    bool points_to_full;

    sections_write_text(&draft, report, NULL);
    draft = printer_draft(printer, &notes);
    write_notes(&draft, report);
    lines = left_of(SCREEN_LINES, lines_in(&closing) + lines_in(&notes));
    draft = printer_draft(printer, &top);
    write_opening(&draft, report);
    taken = lines_in(&top);
    points_to_full = findings_write_within(&draft, report, left_of(lines, taken + DEVICE_SHORT),
                                           left_of(lines, taken + DEVICE_USUAL));
    if (report->devices.count)
        device_write_within(&draft, report, report->devices.items, left_of(lines, lines_in(&top)));
    lines = left_of(lines, lines_in(&top));
    printer_place(printer, &top);
    for (size_t i = 1; i < report->devices.count; i++)
        device_write_within(printer, report, &report->devices.items[i], SCREEN_LINES);
    printer_place(printer, &closing);
    launches_write_text(printer, report);
    printer_place(printer, &notes);
    if (printer->style.has_trace && !points_to_full && lines >= 2)
        printer_format(printer, "\nFor every line and table: memtrack report --full\n");
}

void report_write_text(const struct report *report, struct text_style style, struct buffer *out)
{
    (style.is_full ? write_full : write_screen)(&(struct printer){.out = out, .style = style},
                                                report);
}
