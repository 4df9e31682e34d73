#include "tools/cli/compare/totals.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/common/fail.h"
#include "tools/common/kept_text.h"
#include "tools/common/progress.h"
#include "tools/common/threads.h"
#include "tracker/analysis/findings/findings.h"
#include "tracker/analysis/shares.h"
#include "tracker/base/sort.h"

struct work {
    const struct trace_list *traces;
    struct when when;
    enum detail detail;
    struct digest *digests;
    _Atomic size_t next;
};

static struct device_digest digest_device(struct site_finder *finder,
                                          const struct report_device *device, enum detail detail)
{
    const char *backend = catalog_name(finder->catalog, device->backend);
    uint32_t stack = device->contexts[0].stack;
    struct device_digest digest = {
        .backend = text_keep(backend ? backend : "device"),
        .uuid = text_keep(catalog_name(finder->catalog, device->uuid)),
        .index = device->index,
        .capacity = device->capacity,
        .peak = {device->gauges[RESERVED].peak, device->gauges[ALLOCATED].peak},
        .reserved = device->gauges[RESERVED].current,
        .used_peak = device->usage.device_wide ? UNKNOWN : device->usage.peak,
        .failed = device->calls.failed,
    };

    if (device->context_count)
        digest.context = site_find(finder, stack, catalog_stack(finder->catalog, stack)->owner);
    if (detail >= DETAIL_PEAK)
        digest.sites = site_shares_of(finder, device, BY_SITE_IN_USE, AT_ALLOCATED_PEAK);
    if (detail == DETAIL_ACROSS_RUNS)
        digest.owners = site_shares_of(finder, device, BY_OWNER, AT_RESERVED_PEAK);
    return digest;
}

static void digest_findings(struct digest *digest, struct report report)
{
    report.shows_native_lines = true;
    vector_each (finding, &report.findings) {
        struct buffer message = {0};

        if (digest->findings[finding->kind])
            continue;
        finding_write_message(&message, &report, finding);
        digest->findings[finding->kind] = text_keep(buffer_text(&message));
        buffer_free(&message);
    }
}

static struct digest digest_report(struct site_finder *finder, const struct report *report,
                                   enum detail detail)
{
    struct buffer notes = {0};
    struct digest digest = {
        .host = text_keep(report->process.host),
        .pid = report->process.pid,
        .rank = report->process.rank,
        .started = report->process.started,
        .end = report->process.end,
        .exact = report->exact,
        .has_finished = process_has_finished(&report->process),
        .devices = or_die(calloc(report->devices.count + 1, sizeof *digest.devices)),
    };

    for (const char *note = NULL; (note = report_next_note(report, note));)
        buffer_format(&notes, "%s%s", notes.length ? "; " : "", note);
    digest.notes = text_keep(buffer_text(&notes));
    buffer_free(&notes);
    digest_findings(&digest, *report);
    site_finder_turn_to(finder, report->catalog);
    vector_each (device, &report->devices)
        digest.devices[digest.device_count++] = digest_device(finder, device, detail);
    return digest;
}

static void *digest_traces(void *argument)
{
    struct work *work = argument;
    struct site_finder finder = {.across_runs = work->detail == DETAIL_ACROSS_RUNS};

    for (size_t i; (i = work->next++) < work->traces->count;) {
        struct loaded loaded;

        if (load(&loaded, work->traces->paths[i], work->when, ADD_LINES_AND_FUNCTIONS)) {
            work->digests[i] = digest_report(&finder, &loaded.report, work->detail);
            work->digests[i].presence = presence_of(&loaded, work->traces->paths[i]);
            loaded_free(&loaded);
        } else {
            work->digests[i].error = text_keep(loaded.error);
        }
        work->digests[i].path = text_keep(work->traces->paths[i]);
    }
    site_finder_free(&finder);
    return NULL;
}

static int by_rank(const void *first, const void *second)
{
    const struct digest *a = first, *b = second;

    if (a->rank != b->rank)
        return ORDER((uint32_t)a->rank, (uint32_t)b->rank);
    return a->started != b->started ? ORDER(a->started, b->started) : strcmp(a->path, b->path);
}

bool digests_read(struct digests *digests, const struct trace_list *traces, struct when when,
                  enum detail detail)
{
    struct work work = {traces, when, detail,
                        or_die(calloc(traces->count + 1, sizeof *work.digests)), 0};

    progress_start(trace_list_bytes(traces) * load_passes(when));
    threads_run(digest_traces, &work, traces->count);
    progress_erase();
    *digests = (struct digests){work.digests, 0};
    for (size_t i = 0; i < traces->count; i++) {
        if (work.digests[i].error)
            fail("%s: %s", work.digests[i].path, work.digests[i].error);
        else
            digests->items[digests->count++] = work.digests[i];
    }
    qsort(digests->items, digests->count, sizeof *digests->items, by_rank);
    return digests->count == traces->count;
}

void digests_free(struct digests *digests)
{
    for (size_t i = 0; i < digests->count; i++) {
        for (size_t j = 0; j < digests->items[i].device_count; j++) {
            free(digests->items[i].devices[j].sites.rows);
            free(digests->items[i].devices[j].owners.rows);
        }
        free(digests->items[i].devices);
        presence_free(&digests->items[i].presence);
    }
    free(digests->items);
    *digests = (struct digests){0};
}

struct figure digest_name(const struct digest *digest)
{
    struct figure name;
    bool has_rank = digest->rank != RANK_UNKNOWN;

    snprintf(name.text, sizeof name.text, "%s %d", has_rank ? "rank" : "pid",
             has_rank ? digest->rank : digest->pid);
    return name;
}

void device_digest_write_name(struct printer *printer, const struct device_digest *device)
{
    printer_name(printer, device->backend, 8);
    printer_format(printer, device->index < 0 ? ":?" : ":%d", device->index);
}

const char *digest_unfinished(const struct digest *digest)
{
    return digest->has_finished ? NULL : process_end_names[digest->end];
}
