#include "tools/cli/compare/oom_neighbours.h"

#include <stdlib.h>
#include <string.h>

#include "tools/cli/compare/site_shares.h"
#include "tools/common/fail.h"
#include "tools/common/kept_text.h"
#include "tools/common/progress.h"
#include "tracker/analysis/findings/oom/oom.h"
#include "tracker/base/sort.h"
#include "tracker/base/units.h"

enum {
    MOST_OOMS_SHOWN = 8,
    COMMAND_WORD_WIDTH = 24
};

struct neighbour {
    struct process process;
    int32_t index;
    uint64_t held[MEASURES];
    struct site_share heaviest; /* its site is NULL if it held nothing */
    bool is_summary, exact;
};

struct neighbours {
    struct neighbour *rows; /* the heaviest first */
    size_t count;
};

static const char *uuid_of(const struct report *report, const struct report_device *device)
{
    const char *uuid = catalog_name(report->catalog, device->uuid);

    return uuid && *uuid ? text_keep(uuid) : NULL;
}

static uint64_t time_of(const struct loaded *loaded, const struct finding *finding)
{
    const struct report_device *view = oom_view(&loaded->report, finding);

    return view ? view->gauges[ALLOCATED].peak_time : UNKNOWN;
}

/* The one that ended the job, or else its first. */
static const struct finding *failure_to_show(const struct report *report)
{
    const struct finding *first = NULL;

    vector_each (finding, &report->findings) {
        if (oom_view(report, finding) && oom_is_fatal(finding))
            return finding;
        if (oom_view(report, finding) == report->failure_views.items && report->failure_views.count)
            first = finding;
    }
    return first;
}

struct gpu_use gpu_use_of(const struct loaded *loaded, const char *path)
{
    const struct report *report = &loaded->report;
    const struct process *process = &report->process;
    const struct finding *chosen = failure_to_show(report);
    bool goes_on = report->stops_early || process->end == END_RUNNING;
    struct gpu_use gpu_use = {
        .path = text_keep(path),
        .pid = process->pid,
        .rank = process->rank,
        .started = process->started,
        .ended = goes_on ? UNKNOWN : process->started + process->duration,
        .uuids = or_die(calloc(report->devices.count + 1, sizeof(const char *))),
        .ooms = or_die(calloc(report->findings.count + 1, sizeof *gpu_use.ooms)),
    };

    vector_each (device, &report->devices)
        gpu_use.uuids[gpu_use.uuid_count++] = uuid_of(report, device);
    vector_each (finding, &report->findings) {
        struct oom_moment oom = {.bytes = finding->bytes, .index = finding->index};

        if (finding != chosen)
            continue;
        oom.time = time_of(loaded, finding);
        vector_each (device, &report->devices) {
            if (device->backend == finding->backend && device->index == finding->index)
                oom.uuid = uuid_of(report, device);
        }
        if (oom.uuid && oom.time != UNKNOWN)
            gpu_use.ooms[gpu_use.oom_count++] = oom;
    }
    return gpu_use;
}

void gpu_use_free(struct gpu_use *gpu_use)
{
    free(gpu_use->uuids);
    free(gpu_use->ooms);
}

static bool may_have_been_there(const struct gpu_use *other, const char *uuid, uint64_t moment)
{
    bool uses_it = other->ended == UNKNOWN;

    for (size_t i = 0; i < other->uuid_count; i++)
        uses_it |= other->uuids[i] == uuid;
    return uses_it && other->started <= moment && moment <= other->ended;
}

static struct site_share heaviest_site(const struct report *report,
                                       const struct report_device *device, enum grouping grouping,
                                       enum moment moment)
{
    struct site_finder finder = {0};
    struct site_share heaviest = {0};
    struct site_shares shares;

    site_finder_turn_to(&finder, report->catalog);
    shares = site_shares_of(&finder, device, grouping, moment);
    for (size_t i = 0; i < shares.count; i++) {
        if (shares.rows[i].bytes > heaviest.bytes)
            heaviest = shares.rows[i];
    }
    free(shares.rows);
    site_finder_free(&finder);
    return heaviest;
}

/* False if the process had not come to the device yet. */
static bool measure_at(struct neighbour *neighbour, const struct loaded *loaded,
                       const struct report_device *device, uint64_t time)
{
    const struct report *report = &loaded->report;
    const struct timeline *timeline = &device->timeline;
    bool is_summary = trace_is_summary(loaded->trace);
    uint64_t span = timeline->span_length ? time / timeline->span_length : UNKNOWN;
    bool from_timeline = is_summary && span <= timeline->last && span < TIMELINE_SPANS;
    enum grouping grouping;

    *neighbour = (struct neighbour){.process = report->process,
                                    .index = device->index,
                                    .is_summary = is_summary,
                                    .exact = report->exact && !is_summary};
    for (enum measure measure = 0; measure < MEASURES; measure++)
        neighbour->held[measure] =
            from_timeline ? timeline->highest[span][measure] : device->gauges[measure].current;
    grouping = neighbour->held[ALLOCATED] ? BY_SITE_IN_USE : BY_SITE;
    if (neighbour->held[RESERVED])
        neighbour->heaviest =
            heaviest_site(report, device, grouping, is_summary ? grouping_peak(grouping) : NOW);
    return !is_summary || !device->context_count || device->contexts[0].time <= time;
}

static bool read_neighbour(struct neighbour *neighbour, const struct gpu_use *other,
                           const char *uuid, uint64_t moment)
{
    struct when when = {WHEN_TIME, moment - other->started, .or_ended = true, .or_summary = true};
    struct loaded loaded;
    const struct report *report = &loaded.report;
    bool is_alive, found = false;

    if (!load(&loaded, other->path, when, ADD_LINES_AND_FUNCTIONS)) {
        fail("%s: %s", other->path, loaded.error);
        return false;
    }
    is_alive = report->process.end == END_RUNNING || when.time <= report->process.duration;
    vector_each (device, &report->devices) {
        if (is_alive && !found && uuid_of(report, device) == uuid)
            found = measure_at(neighbour, &loaded, device, when.time);
    }
    loaded_free(&loaded);
    progress_erase();
    return found;
}

static int heaviest_first(const void *first, const void *second)
{
    const struct neighbour *a = first, *b = second;
    int order = ORDER(b->held[RESERVED], a->held[RESERVED]);

    return order ? order : ORDER(a->process.pid, b->process.pid);
}

static struct neighbours neighbours_of(const struct gpu_use *own, const struct oom_moment *oom,
                                       const struct gpu_use *all, size_t count)
{
    struct neighbours found = {or_die(calloc(count, sizeof *found.rows)), 0};
    uint64_t moment = own->started + oom->time;

    for (const struct gpu_use *other = all; other < all + count; other++) {
        if ((other->pid != own->pid || other->started != own->started) &&
            may_have_been_there(other, oom->uuid, moment))
            found.count += read_neighbour(&found.rows[found.count], other, oom->uuid, moment);
    }
    qsort(found.rows, found.count, sizeof *found.rows, heaviest_first);
    return found;
}

static void write_who(struct printer *printer, int32_t pid, int32_t rank)
{
    printer_format(printer, "pid %d", pid);
    if (rank != RANK_UNKNOWN)
        printer_format(printer, " (rank %d)", rank);
}

static void write_neighbour(struct printer *printer, const struct neighbour *neighbour)
{
    const struct process *process = &neighbour->process;

    printer_format(printer, "  ");
    write_who(printer, process->pid, process->rank);
    printer_format(printer, " held %s%s, %s in use:", neighbour->exact ? "" : "about ",
                   format_size(neighbour->held[RESERVED]).text,
                   format_size(neighbour->held[ALLOCATED]).text);
    for (size_t i = 0; i < COMMAND_WORDS && *process->command[i]; i++) {
        printer_format(printer, " ");
        printer_name(printer, basename(process->command[i]), COMMAND_WORD_WIDTH);
    }
    printer_format(printer, "\n");
    if (neighbour->heaviest.site) {
        printer_format(printer, "    %s  ", format_size(neighbour->heaviest.bytes).text);
        site_write(printer, neighbour->heaviest.site);
    }
    if (neighbour->is_summary)
        printer_format(printer,
                       "    Approximate: its trace is a summary. Any line is as of its peak.\n");
}

void oom_neighbours_write(struct printer *printer, const struct gpu_use *all, size_t count)
{
    size_t shown = 0;

    for (const struct gpu_use *own = all; own < all + count; own++) {
        for (size_t i = 0; i < own->oom_count; i++) {
            const struct oom_moment *oom = &own->ooms[i];
            struct neighbours found = neighbours_of(own, oom, all, count);

            if (found.count && shown++ == MOST_OOMS_SHOWN) {
                printer_format(printer,
                               "More failures had neighbours: see memtrack report --json.\n");
                free(found.rows);
                return;
            }
            if (found.count) {
                printer_format(printer, "\nOn the same GPU when ");
                write_who(printer, own->pid, own->rank);
                if (oom->bytes)
                    printer_format(printer, " could not get %s", format_size(oom->bytes).text);
                else
                    printer_format(printer, " ran out of memory");
                printer_format(printer, ", %s after its start:\n", format_duration(oom->time).text);
            }
            for (size_t row = 0; row < found.count; row++)
                write_neighbour(printer, &found.rows[row]);
            free(found.rows);
        }
    }
}

static void add_who(struct json *json, int32_t pid, int32_t rank, int32_t index)
{
    json_number_or_null(json, "pid", (uint64_t)pid, pid); /* a snapshot has none */
    json_number_or_null(json, "rank", (uint64_t)rank, rank != RANK_UNKNOWN);
    json_number_or_null(json, "device", (uint64_t)index, index >= 0);
}

static void add_neighbour(struct json *json, const struct neighbour *neighbour)
{
    const struct process *process = &neighbour->process;
    const struct site *site = neighbour->heaviest.site;
    struct buffer label = {0};

    json_open(json, NULL, '{', JSON_LINES);
    add_who(json, process->pid, process->rank, neighbour->index);
    json_string(json, "host", process->host);
    json_open(json, "command", '[', JSON_ONE_LINE);
    for (size_t i = 0; i < COMMAND_WORDS && *process->command[i]; i++)
        json_string(json, NULL, process->command[i]);
    json_close(json, ']');
    json_number(json, "reserved", neighbour->held[RESERVED]);
    json_number(json, "allocated", neighbour->held[ALLOCATED]);
    json_bool(json, "exact", neighbour->exact);
    if (site)
        buffer_format(&label, "%s%s%s", site->what, *site->place ? " " : "", site->place);
    json_string(json, "site", label.data);
    json_number(json, "site_bytes", neighbour->heaviest.bytes);
    json_close(json, '}');
    buffer_free(&label);
}

static void add_oom(struct json *json, const struct gpu_use *own, const struct oom_moment *oom,
                    const struct neighbours *found)
{
    json_open(json, NULL, '{', JSON_LINES);
    add_who(json, own->pid, own->rank, oom->index);
    json_string(json, "uuid", oom->uuid);
    json_seconds(json, "time", oom->time);
    json_number(json, "bytes", oom->bytes);
    json_open(json, "neighbours", '[', JSON_LINES);
    for (size_t i = 0; i < found->count; i++)
        add_neighbour(json, &found->rows[i]);
    json_close(json, ']');
    json_close(json, '}');
}

void oom_neighbours_add_to_json(struct json *json, const struct gpu_use *all, size_t count)
{
    bool is_open = false;

    for (const struct gpu_use *own = all; own < all + count; own++) {
        for (size_t i = 0; i < own->oom_count; i++) {
            struct neighbours found = neighbours_of(own, &own->ooms[i], all, count);

            if (!is_open)
                json_open(json, "failures", '[', JSON_LINES);
            is_open = true;
            add_oom(json, own, &own->ooms[i], &found);
            free(found.rows);
        }
    }
    if (is_open)
        json_close(json, ']');
}
