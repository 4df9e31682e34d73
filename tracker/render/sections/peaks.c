/* The earlier peaks that stand out. */
#include "tracker/base/units.h"
#include "tracker/render/sections/section.h"

enum {
    FIGURE_WIDTH = 10
};

static void write_json(struct json *json, const struct report *report,
                       const struct report_device *device)
{
    (void)report;
    json_open(json, "earlier_peaks", '[', JSON_LINES);
    for (size_t i = 0; i < device->peaks.count; i++) {
        const struct earlier_peak *peak = &device->peaks.items[i];

        json_open(json, NULL, '{', JSON_ONE_LINE);
        json_number(json, "allocated", peak->bytes);
        json_seconds(json, "time", peak->time);
        json_number(json, "fell_to", peak->fell_to);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void write_text(struct printer *printer, const struct report *report,
                       const struct report_device *device)
{
    (void)report;
    for (size_t i = 0; i < device->peaks.count; i++) {
        const struct earlier_peak *peak = &device->peaks.items[i];

        printer_format(printer,
                       "  Earlier peak: %*s in use, then down to %*s   memtrack report --at %s\n",
                       FIGURE_WIDTH, format_size(peak->bytes).text, FIGURE_WIDTH,
                       format_size(peak->fell_to).text, format_moment(peak->time).text);
    }
}

const struct report_section peaks_section = {.device_text = write_text, .device_json = write_json};
