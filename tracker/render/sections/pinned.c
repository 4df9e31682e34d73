/* Pinned host memory, and each device's share of it. */
#include "tracker/base/units.h"
#include "tracker/render/ending.h"
#include "tracker/render/sections/section.h"

/* A framework pins a few bytes to read a single number. */
static bool is_worth_telling(const struct printer *printer, const struct report *report,
                             uint64_t bytes)
{
    bool has_more = false;

    vector_each (device, &report->devices)
        has_more |= device->gauges[RESERVED].peak > bytes;
    return bytes && (printer->style.is_full || bytes >= 1 << 20 || !has_more);
}

static void write_share_json(struct json *json, const struct report *report,
                             const struct report_device *device)
{
    (void)report;
    if (!device->pinned.is_known) {
        json_string(json, "pinned", NULL);
        return;
    }
    json_open(json, "pinned", '{', JSON_ONE_LINE);
    json_number(json, "current", device->pinned.current);
    json_number(json, "at_peak", device->pinned.at_peak);
    json_close(json, '}');
}

static void write_share_text(struct printer *printer, const struct report *report,
                             const struct report_device *device)
{
    if (is_worth_telling(printer, report, device->pinned.at_peak) &&
        (printer->style.is_full || report->devices.count > 1))
        printer_format(printer, "  Its share of the peak of pinned host memory: %s\n",
                       format_size(device->pinned.at_peak).text);
}

static void write_total_json(struct json *json, const struct report *report)
{
    json_open(json, "pinned", '{', JSON_ONE_LINE);
    json_number(json, "current", report->pinned.current);
    json_number(json, "peak", report->pinned.peak);
    json_close(json, '}');
}

static void write_total_text(struct printer *printer, const struct report *report)
{
    if (is_worth_telling(printer, report, report->pinned.peak))
        printer_format(printer, "\nPinned host memory: peak %s. %s: %s\n",
                       format_size(report->pinned.peak).text, end_in_words(report),
                       format_size(report->pinned.current).text);
}

const struct report_section pinned_section = {
    .device_text = write_share_text,
    .device_json = write_share_json,
    .process_text = write_total_text,
    .process_json = write_total_json,
};
