#include "tracker/render/sections/cache.h"

#include "tracker/analysis/framework.h"
#include "tracker/analysis/labels.h"
#include "tracker/base/units.h"
#include "tracker/render/breakdown.h"
#include "tracker/render/json_values.h"
#include "tracker/render/sections/section.h"

/* The full text tells of idle segments from this many bytes, and this part of reserved. */
#define LEAST_WORTH_TELLING (UINT64_C(256) << 20)
enum {
    PART_WORTH_TELLING = 4,
    MOST_LINES = 3
};

static void write_sites(struct json *json, const char *key, const struct catalog *catalog,
                        const struct idle_sites *idle)
{
    struct buffer text = {0};
    struct idle_site rest = {0};
    struct label label;

    json_open(json, key, '[', JSON_LINES);
    vector_each (site, &idle->rows) {
        if (site >= idle->rows.items + MOST_SITES_LISTED) {
            rest.bytes += site->bytes;
            rest.segments += site->segments;
            continue;
        }
        label_as_recorded(&label, catalog, site->stack, site->owner);
        buffer_truncate(&text, 0);
        buffer_format(&text, *label.place ? "%s %s" : "%s", label.what, label.place);
        json_open(json, NULL, '{', JSON_LINES);
        json_string(json, "label", buffer_text(&text));
        json_number(json, "bytes", site->bytes);
        json_number(json, "segments", site->segments);
        json_write_stack(json, "frames", catalog, site->stack);
        json_close(json, '}');
    }
    if (rest.segments) {
        json_open(json, NULL, '{', JSON_LINES);
        json_string(json, "label", "(other sites)");
        json_number(json, "bytes", rest.bytes);
        json_number(json, "segments", rest.segments);
        json_number(json, "merged", idle->rows.count - MOST_SITES_LISTED);
        json_write_stack(json, "frames", catalog, 0);
        json_close(json, '}');
    }
    json_close(json, ']');
    buffer_free(&text);
}

static void write_json(struct json *json, const struct report *report,
                       const struct report_device *device)
{
    json_open(json, "idle_segments", '{', JSON_LINES);
    write_sites(json, "current", report->catalog, &device->cache.now);
    if (device->cache.peak_is_unknown)
        json_string(json, "at_peak", NULL);
    else
        write_sites(json, "at_peak", report->catalog, &device->cache.at_peak);
    json_close(json, '}');
}

static void write_lines(struct printer *printer, const struct report *report,
                        const struct idle_sites *idle, const char *when)
{
    struct report_device as_accounts = {0};

    vector_each (site, &idle->rows) {
        struct report_account account = {
            .key.stack = site->stack,
            .owner = site->owner,
            .holder = site->owner,
            .at[NOW] = {.bytes[ALLOCATED] = site->bytes, .blocks = site->segments}};

        printer->out->failed |= !vector_push(&as_accounts.accounts, account);
    }
    printer_format(printer, "  Idle segments %s: %s, by the line that created them\n", when,
                   format_size(idle_sites_total(idle)).text);
    breakdown_write_lines(printer, report, &as_accounts, NOW, MOST_LINES);
    vector_free(&as_accounts.accounts);
}

static bool is_worth_telling(const struct idle_sites *idle, uint64_t reserved)
{
    uint64_t total = idle_sites_total(idle);

    return total >= LEAST_WORTH_TELLING && total >= reserved / PART_WORTH_TELLING;
}

static void write_text(struct printer *printer, const struct report *report,
                       const struct report_device *device)
{
    const struct gauge *reserved = &device->gauges[RESERVED];

    if (!printer->style.is_full)
        return;
    if (is_worth_telling(&device->cache.at_peak, reserved->peak))
        write_lines(printer, report, &device->cache.at_peak, "at the cache's peak");
    /* By the end of a job Python has freed its tensors, and the whole cache is idle. */
    else if ((report->process.end != END_EXIT || report->stops_early) &&
             is_worth_telling(&device->cache.now, reserved->current))
        write_lines(printer, report, &device->cache.now, "now");
    else
        return;
    printer_format(printer, "  %s\n", framework_advice_for(NULL).idle_segments);
}

void cache_write_failure(struct printer *printer, const struct report *report,
                         const struct report_device *view, uint64_t request)
{
    if (!view->cache.now.rows.count || idle_sites_total(&view->cache.now) < request)
        return;
    printer_format(printer, "\n");
    write_lines(printer, report, &view->cache.now, "then");
}

const struct report_section cache_section = {.device_text = write_text, .device_json = write_json};
