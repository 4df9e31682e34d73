#include "tools/cli/compare/totals.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/common/fail.h"
#include "tools/common/kept_text.h"
#include "tools/common/known_roles.h"
#include "tools/common/progress.h"
#include "tools/common/threads.h"
#include "tracker/analysis/findings/findings.h"
#include "tracker/analysis/shares.h"
#include "tracker/base/escape.h"
#include "tracker/base/sort.h"
#include "tracker/render/verdict.h"

struct work {
    const struct trace_list *traces;
    struct when when;
    enum detail detail;
    struct process_totals *processes;
    _Atomic size_t next;
};

static struct device_totals totals_of_device(struct site_finder *finder,
                                             const struct report_device *device, enum detail detail)
{
    const char *backend = catalog_name(finder->catalog, device->backend);
    uint32_t stack = device->contexts[0].stack;
    struct device_totals totals = {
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
        totals.context = site_find(finder, stack, catalog_stack(finder->catalog, stack)->owner);
    if (detail >= DETAIL_PEAK)
        totals.sites = site_shares_of(finder, device, BY_SITE_IN_USE, AT_ALLOCATED_PEAK);
    if (detail == DETAIL_ACROSS_RUNS) {
        totals.owners = site_shares_of(finder, device, BY_OWNER, AT_RESERVED_PEAK);
        totals.roles = site_shares_of_roles(device);
        totals.budget = site_shares_of_budget(device);
        totals.has_roles = roles_are_known_at(device, AT_ALLOCATED_PEAK);
    }
    return totals;
}

static void keep_verdict(struct verdict_words *words, const struct report *report)
{
    struct buffer cause = {0}, fix = {0};

    words->is_judged = verdict_put_in_words(&cause, &fix, report, verdict_of(report));
    words->cause = text_keep(buffer_text(&cause));
    words->fix = text_keep(buffer_text(&fix));
    buffer_free(&cause);
    buffer_free(&fix);
}

static void keep_findings(struct process_totals *totals, struct report report)
{
    report.shows_native_lines = true;
    totals->ran_out = verdict_of(&report);
    if (totals->ran_out)
        keep_verdict(&totals->verdict, &report);
    vector_each (finding, &report.findings) {
        struct buffer message = {0};

        if (totals->findings[finding->kind])
            continue;
        totals->is_in_verdict[finding->kind] =
            finding->kind != FINDING_OOM && verdict_covers(&report, finding);
        finding_write_message(&message, &report, finding);
        totals->findings[finding->kind] = text_keep(buffer_text(&message));
        buffer_free(&message);
    }
}

static struct process_totals totals_of_process(struct site_finder *finder,
                                               const struct report *report, enum detail detail)
{
    struct buffer notes = {0};
    struct process_totals totals = {
        .host = text_keep(process_place(&report->process)),
        .pid = report->process.pid,
        .rank = report->process.rank,
        .started = report->process.started,
        .end = report->process.end,
        .exact = report->exact,
        .has_finished = process_has_finished(&report->process),
        .devices = or_die(calloc(report->devices.count + 1, sizeof *totals.devices)),
    };

    for (const char *note = NULL; (note = report_next_note(report, note));)
        buffer_format(&notes, "%s%s", notes.length ? "; " : "", note);
    totals.notes = text_keep(buffer_text(&notes));
    buffer_free(&notes);
    keep_findings(&totals, *report);
    site_finder_turn_to(finder, report->catalog);
    vector_each (device, &report->devices)
        totals.devices[totals.device_count++] = totals_of_device(finder, device, detail);
    return totals;
}

static void *read_traces(void *argument)
{
    struct work *work = argument;
    struct site_finder finder = {.across_runs = work->detail == DETAIL_ACROSS_RUNS};

    for (size_t i; (i = work->next++) < work->traces->count;) {
        struct loaded loaded;

        if (load(&loaded, work->traces->paths[i], work->when, ADD_LINES_AND_FUNCTIONS)) {
            work->processes[i] = totals_of_process(&finder, &loaded.report, work->detail);
            work->processes[i].gpu_use = gpu_use_of(&loaded, work->traces->paths[i]);
            loaded_free(&loaded);
        } else {
            work->processes[i].error = text_keep(loaded.error);
        }
        work->processes[i].path = text_keep(work->traces->paths[i]);
    }
    site_finder_free(&finder);
    return NULL;
}

static int by_rank(const void *first, const void *second)
{
    const struct process_totals *a = first, *b = second;

    if (a->rank != b->rank)
        return ORDER((uint32_t)a->rank, (uint32_t)b->rank);
    return a->started != b->started ? ORDER(a->started, b->started) : strcmp(a->path, b->path);
}

bool job_totals_read(struct job_totals *job, const struct trace_list *traces, struct when when,
                     enum detail detail)
{
    struct work work = {traces, when, detail,
                        or_die(calloc(traces->count + 1, sizeof *work.processes)), 0};

    progress_start(trace_list_bytes(traces) * load_passes(when));
    threads_run(read_traces, &work, traces->count);
    progress_erase();
    *job = (struct job_totals){work.processes, 0};
    for (size_t i = 0; i < traces->count; i++) {
        if (work.processes[i].error)
            fail("%s: %s", work.processes[i].path, work.processes[i].error);
        else
            job->items[job->count++] = work.processes[i];
    }
    qsort(job->items, job->count, sizeof *job->items, by_rank);
    return job->count == traces->count;
}

void job_totals_free(struct job_totals *job)
{
    for (size_t i = 0; i < job->count; i++) {
        for (size_t j = 0; j < job->items[i].device_count; j++) {
            free(job->items[i].devices[j].sites.rows);
            free(job->items[i].devices[j].owners.rows);
            free(job->items[i].devices[j].roles.rows);
            free(job->items[i].devices[j].budget.rows);
        }
        free(job->items[i].devices);
        gpu_use_free(&job->items[i].gpu_use);
    }
    free(job->items);
    *job = (struct job_totals){0};
}

/* Long names of files mostly differ at their ends. */
static struct figure end_of_name(const char *file)
{
    struct buffer escaped = {0};
    struct figure name;
    const char *tail;
    bool fits;

    escape_terminal(&escaped, file, true);
    tail = buffer_text(&escaped);
    if (!(fits = escaped.length < sizeof name.text))
        tail += escaped.length - (sizeof name.text - sizeof "..");
    while ((*tail & 0xc0) == 0x80)
        tail++;
    snprintf(name.text, sizeof name.text, "%s%s", fits ? "" : "..", tail);
    buffer_free(&escaped);
    return name;
}

struct figure process_totals_name(const struct process_totals *totals)
{
    struct figure name;
    bool has_rank = totals->rank != RANK_UNKNOWN;

    if (totals->end == END_SNAPSHOT && !has_rank)
        return end_of_name(totals->host);
    snprintf(name.text, sizeof name.text, "%s %d", has_rank ? "rank" : "pid",
             has_rank ? totals->rank : totals->pid);
    return name;
}

void device_totals_write_name(struct printer *printer, const struct device_totals *device)
{
    printer_name(printer, device->backend, 8);
    printer_format(printer, device->index < 0 ? ":?" : ":%d", device->index);
}

const char *process_totals_unfinished(const struct process_totals *totals)
{
    return totals->has_finished || totals->end == END_SNAPSHOT ? NULL
                                                               : process_end_names[totals->end];
}
