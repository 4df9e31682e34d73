/* The JSON report. docs/reference/json.md describes each key; released keys never change meaning.
 */
#include "tracker/base/json.h"

#include <stdio.h>

#include "tracker/analysis/findings/oom.h"
#include "tracker/analysis/labels.h"
#include "tracker/analysis/shares.h"
#include "tracker/base/units.h"
#include "tracker/render/launches.h"
#include "tracker/render/opaque.h"

enum {
    SCHEMA = 1,
    MOST_EMPTY_SITES = 100
};

static void write_process(struct json *json, const struct report *report)
{
    const struct process *process = &report->process;

    json_open(json, "process", '{', JSON_LINES);
    json_number(json, "pid", (uint64_t)process->pid);
    json_string(json, "host", process->host);
    json_number_or_null(json, "rank", (uint64_t)process->rank, process->rank != RANK_UNKNOWN);
    json_open(json, "command", '[', JSON_ONE_LINE);
    for (size_t i = 0; i < COMMAND_WORDS && *process->command[i]; i++)
        json_string(json, NULL, process->command[i]);
    json_close(json, ']');
    json_string(json, "started", format_date(process->started).text);
    json_seconds(json, "duration", process->duration);
    json_string(json, "end", process_end_names[process->end]);
    if (process->end == END_SIGNAL) {
        json_number(json, "signal", process->signal);
        json_bool(json, "dismissed", process->is_dismissed);
    }
    json_number_or_null(json, "steps", report->steps, report->steps);
    json_string(json, "steps_from", report->steps ? step_source_names[report->step_source] : NULL);
    json_close(json, '}');
}

static void write_gauge(struct json *json, const char *key, const struct gauge *gauge)
{
    json_open(json, key, '{', JSON_ONE_LINE);
    json_number(json, "current", gauge->current);
    json_number(json, "peak", gauge->peak);
    json_seconds(json, "time", gauge->peak_time);
    json_close(json, '}');
}

void report_write_bytes(struct json *json, const char *key, uint64_t bytes)
{
    json_number_or_null(json, key, bytes, bytes != UNKNOWN);
}

void report_write_stack(struct json *json, const char *key, const struct catalog *catalog,
                        uint32_t id)
{
    const struct stack *stack = catalog_stack(catalog, id);

    json_open(json, key, '[', JSON_LINES);
    for (uint32_t i = 0; i < stack->count; i++) {
        struct frame frame = catalog_frame(catalog, stack->frames[i]);
        bool is_gap = !frame.binary && !frame.function && !frame.offset;

        json_open(json, NULL, '{', JSON_ONE_LINE);
        json_string(json, "function", is_gap ? "..." : catalog_name(catalog, frame.function));
        json_string(json, "file", catalog_name(catalog, frame.file));
        json_number_or_null(json, "line", frame.line, frame.line);
        json_string(json, "module",
                    catalog_name(catalog, catalog_binary(catalog, frame.binary).path));
        if (frame.binary)
            json_address(json, "offset", frame.offset);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static uint64_t peak_of_owner(const struct report_device *device, uint32_t name)
{
    vector_each (owner, &device->owners) {
        if (owner->name == name)
            return owner->peak;
    }
    return 0;
}

static void write_named_shares(struct json *json, const char *key, const struct catalog *catalog,
                               const struct report_device *device, enum grouping grouping)
{
    struct shares shares = shares_of(device, grouping, grouping_peak(grouping));
    struct buffer name = {0};

    json_open(json, key, '[', JSON_LINES);
    vector_each (row, &shares.rows) {
        if (!row->current && !row->at_moment &&
            !(grouping == BY_OWNER && peak_of_owner(device, row->id)))
            continue;
        buffer_truncate(&name, 0);
        if (grouping == BY_SCOPE)
            scope_write_path(&name, catalog, row->id);
        else
            buffer_add_text(&name, grouping == BY_KIND ? kind_names[row->id]
                                                       : owner_name(catalog, row->id));
        json_open(json, NULL, '{', JSON_ONE_LINE);
        json_string(json, "name", buffer_text(&name));
        json_number(json, "current", row->current);
        json_number(json, "at_peak", row->at_moment);
        if (grouping == BY_OWNER)
            json_number(json, "peak", peak_of_owner(device, row->id));
        json_close(json, '}');
    }
    json_close(json, ']');
    json->out->failed |= shares.failed;
    buffer_free(&name);
    vector_free(&shares.rows);
}

/* The rest has no stack, and an owner only if all of it has the same one. */
static void write_site(struct json *json, const struct catalog *catalog, const struct share *site)
{
    struct label label;
    char text[sizeof label];

    if (site->merged) {
        snprintf(text, sizeof text, "(%s other site%s)", format_count(site->merged).text,
                 site->merged == 1 ? "" : "s");
    } else {
        label_as_recorded(&label, catalog, site->id, site->owner);
        snprintf(text, sizeof text, "%s%s%s", label.what, *label.place ? " " : "", label.place);
    }
    json_open(json, NULL, '{', JSON_LINES);
    json_string(json, "owner",
                site->merged && !site->owner ? "(several)" : owner_name(catalog, site->owner));
    json_string(json, "label", text);
    json_number(json, "current", site->current);
    json_number(json, "at_peak", site->at_moment);
    json_number(json, "count", site->allocations);
    json_number(json, "blocks", site->blocks);
    json_number(json, "blocks_at_peak", site->blocks_at_moment);
    if (site->merged)
        json_number(json, "merged", site->merged);
    report_write_stack(json, "frames", catalog, site->id);
    json_close(json, '}');
}

static void write_tensors(struct json *json, const struct report_device *device,
                          const struct shares *sites)
{
    struct table numbers = {0};

    for (uint32_t i = 0; i < sites->rows.count && !sites->rows.items[i].merged; i++)
        json->out->failed |=
            !table_put(&numbers, sites->rows.items[i].id, sites->rows.items[i].owner, i + 1);
    json_open(json, "blocks_at_peak", '[', JSON_LINES);
    vector_each (tensor, &device->tensors_at_peak) {
        uint32_t number = table_get(&numbers, tensor->stack, tensor->owner);

        json_open(json, NULL, '{', JSON_ONE_LINE);
        json_address(json, "address", tensor->address);
        json_number(json, "size", tensor->size);
        json_number(json, "tensor_site", (number ? number : sites->rows.count) - 1);
        json_string(json, "role", role_names[tensor->role]);
        json_close(json, '}');
    }
    json_close(json, ']');
    table_free(&numbers);
}

static void write_sites(struct json *json, const char *key, const struct catalog *catalog,
                        const struct report_device *device, enum grouping grouping)
{
    struct shares sites = shares_largest(device, grouping, MOST_SITES_LISTED,
                                         grouping == BY_SITE_IN_USE ? 0 : MOST_EMPTY_SITES);

    json_open(json, key, '[', JSON_LINES);
    vector_each (site, &sites.rows)
        write_site(json, catalog, site);
    json_close(json, ']');
    if (grouping == BY_TENSOR_SITE)
        write_tensors(json, device, &sites);
    json->out->failed |= sites.failed;
    vector_free(&sites.rows);
}

static void write_device(struct json *json, const struct report *report,
                         const struct report_device *device)
{
    json_open(json, NULL, '{', JSON_LINES);
    json_string(json, "backend", catalog_name(report->catalog, device->backend));
    json_number_or_null(json, "index", (uint64_t)device->index, device->index >= 0);
    json_string(json, "name", catalog_name(report->catalog, device->name));
    json_string(json, "uuid", catalog_name(report->catalog, device->uuid));
    json_number_or_null(json, "capacity", device->capacity, device->capacity);
    write_gauge(json, "reserved", &device->gauges[RESERVED]);
    write_gauge(json, "allocated", &device->gauges[ALLOCATED]);
    json_open(json, "calls", '{', JSON_ONE_LINE);
    json_number(json, "alloc", device->calls.alloc);
    json_number(json, "free", device->calls.free);
    json_number(json, "failed", device->calls.failed);
    json_close(json, '}');
    write_named_shares(json, "kinds", report->catalog, device, BY_KIND);
    write_named_shares(json, "owners", report->catalog, device, BY_OWNER);
    write_named_shares(json, "scopes", report->catalog, device, BY_SCOPE);
    opaque_write_json(json, report, device);
#define X(name) name##_write_json(json, report, device);
    TOPICS(X)
#undef X
    write_sites(json, "sites", report->catalog, device, BY_SITE);
    write_sites(json, "tensor_sites", report->catalog, device, BY_TENSOR_SITE);
    json_close(json, '}');
}

/* In a view, `current` is as of the failure. */
static void write_failure(struct json *json, const struct report *report,
                          const struct finding *finding)
{
    const struct report_device *view = oom_view(report, finding);

    json_string(json, "memory", finding->facts[OOM_IS_PINNED] ? "pinned" : "device");
    json_number(json, "cached", finding->facts[OOM_CACHED]);
    report_write_bytes(json, "largest_free", finding->facts[OOM_LARGEST_PIECE]);
    json_number_or_null(json, "other_processes", finding->facts[OOM_OTHERS],
                        finding->facts[OOM_OTHERS]);
    json_number(json, "count", finding->facts[OOM_COUNT]);
    if (!view)
        return;
    json_open(json, "live", '{', JSON_LINES);
    write_named_shares(json, "owners", report->catalog, view, BY_OWNER);
    roles_write_json(json, report, view);
    cache_write_json(json, report, view);
    write_sites(json, "sites", report->catalog, view, BY_SITE_IN_USE);
    json_close(json, '}');
}

static void write_findings(struct json *json, const struct report *report)
{
    struct buffer message = {0};

    json_open(json, "findings", '[', JSON_LINES);
    vector_each (finding, &report->findings) {
        buffer_truncate(&message, 0);
        finding_write_message(&message, report, finding);
        json_open(json, NULL, '{', JSON_LINES);
        json_string(json, "kind", finding_kind_name(finding->kind));
        json_string(json, "backend", catalog_name(report->catalog, finding->backend));
        json_number_or_null(json, "device", (uint64_t)finding->index, finding->index >= 0);
        json_number(json, "bytes", finding->bytes);
        json_string(json, "message", buffer_text(&message));
        report_write_stack(json, "frames", report->catalog, finding->stack);
        if (finding->kind == FINDING_OOM)
            write_failure(json, report, finding);
        if (finding->kind == FINDING_STRANDED)
            json_string(json, "reason", stranded_reason_name(finding));
        if (finding->allocated_by)
            report_write_stack(json, "allocated_frames", report->catalog, finding->allocated_by);
        if (finding->freed_by)
            report_write_stack(json, "freed_frames", report->catalog, finding->freed_by);
        json_close(json, '}');
    }
    json_close(json, ']');
    buffer_free(&message);
}

void report_add_to_json(const struct report *report, struct json *json)
{
    json_open(json, NULL, '{', JSON_LINES);
    json_number(json, "schema", SCHEMA);
    write_process(json, report);
    json_bool(json, "exact", report->exact);
    json_open(json, "notes", '[', JSON_LINES);
    for (const char *note = NULL; (note = report_next_note(report, note));)
        json_string(json, NULL, note);
    json_close(json, ']');
    json_open(json, "events", '{', JSON_ONE_LINE);
    json_number(json, "recorded", report->recorded);
    json_number(json, "lost", report->lost);
    json_close(json, '}');
    json_open(json, "devices", '[', JSON_LINES);
    vector_each (device, &report->devices)
        write_device(json, report, device);
    json_close(json, ']');
    json_open(json, "pinned", '{', JSON_ONE_LINE);
    json_number(json, "current", report->pinned.current);
    json_number(json, "peak", report->pinned.peak);
    json_close(json, '}');
    launches_write_json(json, report);
    write_findings(json, report);
    json_close(json, '}');
}

void report_write_json(const struct report *report, struct buffer *out)
{
    report_add_to_json(report, &(struct json){.out = out});
}
