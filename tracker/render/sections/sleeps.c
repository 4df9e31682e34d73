/* The sleeps, and what stayed held in each. */
#include "tracker/analysis/shares.h"
#include "tracker/base/units.h"
#include "tracker/render/breakdown.h"
#include "tracker/render/json_values.h"
#include "tracker/render/sections/section.h"

enum {
    MOST_LINES = 4
};

static void write_held(struct json *json, const char *key, const struct catalog *catalog,
                       const struct report_device *during, enum grouping grouping)
{
    struct shares shares = shares_of(during, grouping, NOW);

    json_open(json, key, '[', JSON_LINES);
    vector_each (row, &shares.rows) {
        if (!row->current)
            break;
        json_open(json, NULL, '{', grouping == BY_OWNER ? JSON_ONE_LINE : JSON_LINES);
        if (grouping == BY_OWNER) {
            json_string(json, "name", owner_name(catalog, row->id));
            json_number(json, "bytes", row->current);
        } else {
            json_string(json, "owner", owner_name(catalog, row->owner));
            json_number(json, "bytes", row->current);
            json_number(json, "blocks", row->blocks);
            json_write_stack(json, "frames", catalog, row->id);
        }
        json_close(json, '}');
    }
    json_close(json, ']');
    json->out->failed |= shares.failed;
    vector_free(&shares.rows);
}

static void write_sleep_json(struct json *json, const struct catalog *catalog,
                             const struct sleep *sleep)
{
    struct report_device during;
    uint64_t allocated = 0;

    json->out->failed |= !sleep_as_device(&during, sleep);
    vector_each (held, &sleep->held)
        allocated += held->allocated;
    json_open(json, NULL, '{', JSON_LINES);
    json_number(json, "number", sleep->number);
    json_seconds(json, "start", sleep->start);
    if (sleep->has_ended)
        json_seconds(json, "end", sleep->end);
    else
        json_string(json, "end", NULL);
    json_number(json, "paused", sleep->paused);
    json_number(json, "reserved", sleep->reserved);
    json_number(json, "allocated", allocated);
    json_write_bytes(json, "overhead", sleep->overhead);
    write_held(json, "owners", catalog, &during, BY_OWNER);
    write_held(json, "sites", catalog, &during, BY_SITE_IN_USE);
    json_close(json, '}');
    vector_free(&during.accounts);
}

static void write_json(struct json *json, const struct report *report,
                       const struct report_device *device)
{
    const struct sleeps_view *view = &device->sleeps;

    json_open(json, "paused", '{', JSON_ONE_LINE);
    json_number(json, "current", view->paused);
    json_number(json, "at_peak", view->paused_at_peak);
    json_close(json, '}');
    json_number(json, "sleep_count", view->list.count);
    json_open(json, "sleeps", '[', JSON_LINES);
    for (size_t i = 0; i < sleeps_kept(&view->list); i++)
        write_sleep_json(json, report->catalog, &view->list.kept[i]);
    json_close(json, ']');
}

static void write_heading(struct printer *printer, const struct sleep *sleep, uint64_t count)
{
    printer_format(printer, "  Sleep %s of %s (%s, ", format_count(sleep->number).text,
                   format_count(count).text, format_duration(sleep->start).text);
    if (sleep->has_ended)
        printer_format(printer, "for %s", format_duration(sleep->end - sleep->start).text);
    else
        printer_format(printer, "not woken");
    printer_format(printer, "): %s of tensors paused, %s stayed held",
                   format_size(sleep->paused).text, format_size(sleep->reserved).text);
}

static void write_text(struct printer *printer, const struct report *report,
                       const struct report_device *device)
{
    const struct sleep_list *list = &device->sleeps.list;

    if (list->count && !printer->style.is_full) {
        write_heading(printer, &list->kept[sleeps_kept(list) - 1], list->count);
        printer_format(printer, "\n");
        return;
    }
    for (size_t i = 0; i < sleeps_kept(list); i++) {
        const struct sleep *sleep = &list->kept[i];
        bool repeats = i && sleeps_held_the_same(sleep, sleep - 1);
        struct report_device during;

        printer_format(printer, "%s", repeats ? "" : "\n");
        write_heading(printer, sleep, list->count);
        printer_format(printer, "%s\n", repeats ? ", as above" : "");
        if (repeats)
            continue;
        printer->out->failed |= !sleep_as_device(&during, sleep);
        breakdown_write_holders(printer, report, &during);
        breakdown_write_lines(printer, report, &during, NOW, MOST_LINES);
        vector_free(&during.accounts);
    }
    if (list->count)
        printer_format(printer, "\n");
}

const struct report_section sleeps_section = {.device_text = write_text, .device_json = write_json};
