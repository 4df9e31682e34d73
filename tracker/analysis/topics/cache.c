#include "tracker/analysis/framework.h"
#include "tracker/analysis/labels.h"
#include "tracker/base/json.h"
#include "tracker/base/units.h"
#include "tracker/ledger/store.h"
#include "tracker/render/breakdown.h"
#include "tracker/trace/section.h"

/* The text tells of idle segments from this many bytes, and this part of reserved. */
#define LEAST_WORTH_TELLING (UINT64_C(256) << 20)
enum {
    PART_WORTH_TELLING = 4,
    MOST_LINES = 3,
    /* A search reads every block, so all of them together get this many, and more for each event.
     */
    FREE_SEARCHES = 1 << 26,
    SEARCHES_AN_EVENT = 16
};

void cache_books_free(struct cache_books *books)
{
    vector_free(&books->places);
    vector_free(&books->at_largest.rows);
    vector_free(&books->at_failure.rows);
}

static void place_segment(struct ledger *ledger, struct cache_books *books, uint32_t segment,
                          struct cache_place place)
{
    if (!vector_reserve(&books->places, (size_t)segment + 1)) {
        ledger->out_of_memory = true;
        return;
    }
    if (books->places.count <= segment)
        books->places.count = (size_t)segment + 1;
    place.segment = block_at(ledger, segment)->born + 1;
    if (books->places.items[segment].segment != place.segment)
        books->places.items[segment] = place;
}

static void note_growth(struct ledger *ledger, uint8_t device, const struct block *segment)
{
    struct cache_books *books = &ledger->devices[device]->cache;
    uint64_t held = ledger->owners.items[ledger->accounts.items[segment->account].owner].reserved;

    if (held <= books->largest)
        return;
    books->largest = held;
    /* Only a free makes a segment idle, so loading a model needs no search. */
    if (!books->at_largest.rows.count && books->frees_at_largest == ledger->growth.frees)
        return;
    books->was_skipped = books->searched > FREE_SEARCHES + SEARCHES_AN_EVENT * ledger->events;
    if (books->was_skipped)
        return;
    books->searched += ledger->blocks.count;
    books->frees_at_largest = ledger->growth.frees;
    ledger->out_of_memory |= !cache_find_idle(&books->at_largest, ledger, device);
}

void cache_place(struct ledger *ledger, const struct event *event)
{
    struct device *device = device_open(ledger, event->device);
    struct cache_place place = {
        .stream = event->handle, .bits = event->scope, .capture = event->parent};
    uint32_t segment = 0;

    if (!device)
        return;
    if (!event->address) {
        device->cache.request = place;
        return;
    }
    for (uint32_t id = store_find_range(ledger, SPACE_POINTERS, event->address); id;) {
        const struct block *range = block_at(ledger, id);
        uint64_t end = range->address + range->size;

        if ((segment = range->state & BLOCK_MAPPING ? range->link : id))
            place_segment(ledger, &device->cache, segment, place);
        if (end <= range->address || end - event->address >= event->size)
            break;
        id = store_find(ledger, range->space, end, BLOCK_MAPPING);
    }
    if (segment)
        note_growth(ledger, event->device, block_at(ledger, segment));
}

void cache_note_failure(struct ledger *ledger, uint8_t device)
{
    ledger->out_of_memory |=
        !cache_find_idle(&ledger->devices[device]->cache.at_failure, ledger, device);
}

static bool copy_sites(struct idle_sites *to, const struct idle_sites *from)
{
    bool complete = true;

    vector_each (site, &from->rows)
        complete &= vector_push(&to->rows, *site);
    return complete;
}

bool cache_copy(struct report_device *row, const struct ledger *ledger, const struct device *device,
                uint8_t id)
{
    row->cache.peak_is_unknown = device->cache.was_skipped;
    return (device->cache.was_skipped ||
            copy_sites(&row->cache.at_peak, &device->cache.at_largest)) &&
           cache_find_idle(&row->cache.now, ledger, id);
}

bool cache_copy_failure(struct report_device *view, const struct ledger *ledger, uint8_t device)
{
    return copy_sites(&view->cache.now, &ledger->devices[device]->cache.at_failure);
}

void cache_view_free(struct cache_view *view)
{
    vector_free(&view->at_peak.rows);
    vector_free(&view->now.rows);
}

static void wire_site(struct section *section, struct idle_site *site)
{
    WIRE(section, 1, site->stack);
    WIRE(section, 2, site->owner);
    WIRE(section, 3, site->bytes);
    WIRE(section, 4, site->segments);
}

void cache_wire(struct section *section, struct cache_view *view)
{
    WIRE_UP_TO(section, 1, view->peak_is_unknown, 1);
    WIRE_VECTOR(section, 2, &view->at_peak.rows, UINT32_MAX, wire_site)
    WIRE_VECTOR(section, 3, &view->now.rows, UINT32_MAX, wire_site)
}

/* The others are accounts' stacks too, which a summary keeps for as long as it has room. */
void cache_visit_stacks(const struct cache_view *view, stack_visitor *visit, void *argument)
{
    if (view->at_peak.rows.count)
        visit(argument, view->at_peak.rows.items[0].stack);
    if (view->now.rows.count)
        visit(argument, view->now.rows.items[0].stack);
}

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
        report_write_stack(json, "frames", catalog, site->stack);
        json_close(json, '}');
    }
    if (rest.segments) {
        json_open(json, NULL, '{', JSON_LINES);
        json_string(json, "label", "(other sites)");
        json_number(json, "bytes", rest.bytes);
        json_number(json, "segments", rest.segments);
        json_number(json, "merged", idle->rows.count - MOST_SITES_LISTED);
        report_write_stack(json, "frames", catalog, 0);
        json_close(json, '}');
    }
    json_close(json, ']');
    buffer_free(&text);
}

void cache_write_json(struct json *json, const struct report *report,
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

static uint64_t total_of(const struct idle_sites *idle)
{
    uint64_t total = 0;

    vector_each (site, &idle->rows)
        total += site->bytes;
    return total;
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
                   format_size(total_of(idle)).text);
    breakdown_write_lines(printer, report, &as_accounts, NOW, MOST_LINES);
    vector_free(&as_accounts.accounts);
}

static bool is_worth_telling(const struct idle_sites *idle, uint64_t reserved)
{
    uint64_t total = total_of(idle);

    return total >= LEAST_WORTH_TELLING && total >= reserved / PART_WORTH_TELLING;
}

void cache_write_text(struct printer *printer, const struct report *report,
                      const struct report_device *device)
{
    const struct gauge *reserved = &device->gauges[RESERVED];

    if (is_worth_telling(&device->cache.at_peak, reserved->peak))
        write_lines(printer, report, &device->cache.at_peak, "at the cache's peak");
    /* By the end of a job Python has freed its tensors, and the whole cache is idle. */
    else if ((report->process.end != END_EXIT || report->stops_early) &&
             is_worth_telling(&device->cache.now, reserved->current))
        write_lines(printer, report, &device->cache.now, "now");
    else
        return;
    printer_format(printer, "  %s\n", framework_advice_for(NULL)->idle_segments);
}

void cache_write_failure(struct printer *printer, const struct report *report,
                         const struct report_device *view, uint64_t request)
{
    if (!view->cache.now.rows.count || total_of(&view->cache.now) < request)
        return;
    printer_format(printer, "\n");
    write_lines(printer, report, &view->cache.now, "then");
}
