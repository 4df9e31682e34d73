/* The earlier peaks that stand out. */
#include <string.h>

#include "tracker/base/units.h"
#include "tracker/render/json_values.h"
#include "tracker/render/sections/heavy_sites.h"

enum {
    FIGURE_WIDTH = 10,
    MOST_LINES = 3,
    LEAST_SHARE = 20 /* of a peak, for a role or a line in the text */
};

static void write_contents(struct json *json, const struct report *report,
                           const struct peak_contents *contents)
{
    if (!contents->sites.count) {
        json_write_bytes(json, "roles", UNKNOWN);
        json_write_bytes(json, "sites", UNKNOWN);
        return;
    }
    json_open(json, "roles", '[', JSON_LINES);
    for (enum role role = 0; role < ROLES; role++) {
        if (!contents->roles.bytes[role])
            continue;
        json_open(json, NULL, '{', JSON_ONE_LINE);
        json_string(json, "name", role_names[role]);
        json_number(json, "bytes", contents->roles.bytes[role]);
        json_close(json, '}');
    }
    json_close(json, ']');
    heavy_sites_write_json(json, report, &contents->sites);
}

static void write_json(struct json *json, const struct report *report,
                       const struct report_device *device)
{
    (void)report;
    json_open(json, "earlier_peaks", '[', JSON_LINES);
    for (size_t i = 0; i < device->peaks.count; i++) {
        const struct earlier_peak *peak = &device->peaks.items[i];

        json_open(json, NULL, '{', JSON_LINES);
        json_number(json, "allocated", peak->bytes);
        json_seconds(json, "time", peak->time);
        json_number(json, "fell_to", peak->fell_to);
        write_contents(json, report, &peak->contents);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void write_lines(struct printer *printer, const struct report *report,
                        const struct earlier_peak *peak, size_t most)
{
    struct lines lines = heavy_sites_lines(report, &peak->contents.sites);

    for (size_t i = 0; i < lines.rows.count && i < most; i++) {
        if (i && lines.rows.items[i].bytes < peak->bytes / LEAST_SHARE)
            break;
        printer_format(printer, "  %12s    ", format_size(lines.rows.items[i].bytes).text);
        heavy_line_write(printer, &lines.rows.items[i]);
        printer_format(printer, "\n");
    }
    lines_free(&lines);
}

static void write_roles(struct printer *printer, const struct earlier_peak *peak, const char *lead)
{
    for (enum role role = 0; role < ROLES; role++) {
        uint64_t bytes = peak->contents.roles.bytes[role];

        if (bytes <= peak->bytes / LEAST_SHARE ||
            printer_room(printer) < strlen(", 1023.9 MiB other tensors"))
            continue;
        printer_format(printer, "%s %s %s", lead, format_size(bytes).text, role_in_words(role));
        lead = ",";
    }
}

static void write_all(struct printer *printer, const struct report *report,
                      const struct report_device *device)
{
    for (size_t i = 0; i < device->peaks.count; i++) {
        const struct earlier_peak *peak = &device->peaks.items[i];

        printer_format(printer,
                       "  Earlier peak: %*s in use, then down to %*s   memtrack report --at %s\n",
                       FIGURE_WIDTH, format_size(peak->bytes).text, FIGURE_WIDTH,
                       format_size(peak->fell_to).text, format_moment(peak->time).text);
        write_roles(printer, peak, "    of which");
        printer_format(printer, "%s", printer->column ? "\n" : "");
        write_lines(printer, report, peak, MOST_LINES);
    }
}

/* On one screen, only a server's profiling run: it did more work than the highest peak did. */
static void write_text(struct printer *printer, const struct report *report,
                       const struct report_device *device)
{
    const struct earlier_peak *heaviest = NULL;
    uint64_t most = device->roles.at_peak.bytes[ROLE_TEMPORARIES];

    if (printer->style.is_full) {
        write_all(printer, report, device);
        return;
    }
    for (size_t i = 0; i < device->peaks.count && device_has_budget(device); i++) {
        if (device->peaks.items[i].contents.roles.bytes[ROLE_TEMPORARIES] > most) {
            heaviest = &device->peaks.items[i];
            most = heaviest->contents.roles.bytes[ROLE_TEMPORARIES];
        }
    }
    if (!heaviest)
        return;
    printer_format(printer, "  Earlier peak (%s): %s in use",
                   report_moment(report, heaviest->time).text, format_size(heaviest->bytes).text);
    write_roles(printer, heaviest, ", of which");
    printer_format(printer, "\n");
    write_lines(printer, report, heaviest, 2);
}

const struct report_section peaks_section = {.device_text = write_text, .device_json = write_json};
