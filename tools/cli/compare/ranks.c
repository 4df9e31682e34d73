#include "tools/cli/compare/ranks.h"

#include <stdlib.h>

#include "tools/cli/compare/changes.h"

#include "tools/common/fail.h"
#include "tracker/analysis/findings/findings.h"
#include "tracker/base/escape.h"
#include "tracker/base/sort.h"

enum {
    MOST_SITES = 6,
    MOST_STRAYS = 8,
    MOST_NOTES = 4,
    HOST_COLUMN = 6,
    PID_WIDTH = 8,
    HOST_WIDTH = 13,
    STATE_COLUMN = 84
};

/* A process with its own device: the one on which it reserved the most. */
struct gpu_user {
    const struct process_totals *process;
    const struct device_totals *device;
};

static int by_weight(const struct device_totals *a, const struct device_totals *b)
{
    int order = ORDER(a->peak[RESERVED], b->peak[RESERVED]);

    return order ? order : ORDER(a->peak[ALLOCATED], b->peak[ALLOCATED]);
}

static const struct device_totals *own_device(const struct process_totals *process)
{
    const struct device_totals *own = NULL;

    for (size_t i = 0; i < process->device_count; i++) {
        if (process->devices[i].peak[RESERVED] &&
            (!own || by_weight(&process->devices[i], own) > 0))
            own = &process->devices[i];
    }
    return own;
}

/* Of equals, the lowest rank comes last. */
static int lightest_first(const void *first, const void *second)
{
    const struct gpu_user *a = first, *b = second;
    int order = by_weight(a->device, b->device);

    return order ? order : ORDER(b->process, a->process);
}

struct gpu_users {
    struct gpu_user *rows; /* the lightest first */
    size_t count;
};

/* Beside processes that have ranks, one without is a launcher or a helper. */
static struct gpu_users gpu_users_of(const struct job_totals *job)
{
    struct gpu_users users = {or_die(calloc(job->count + 1, sizeof *users.rows)), 0};

    for (const struct process_totals *at = job->items; at < job->items + job->count; at++) {
        struct gpu_user user = {at, own_device(at)};

        if (user.device && (at->rank != RANK_UNKNOWN || job->items->rank == RANK_UNKNOWN))
            users.rows[users.count++] = user;
    }
    qsort(users.rows, users.count, sizeof *users.rows, lightest_first);
    return users;
}

static bool same_rank(const struct process_totals *a, const struct process_totals *b)
{
    return a == b || (a->rank == b->rank && a->rank != RANK_UNKNOWN);
}

static void write_heading(struct printer *printer, const struct job_totals *job, struct when when)
{
    size_t ranks = 0, killed = 0, signalled = 0, running = 0, inexact = 0, snapshots = 0;

    for (const struct process_totals *at = job->items; at < job->items + job->count; at++) {
        ranks += at->rank != RANK_UNKNOWN && (at == job->items || !same_rank(at, at - 1));
        killed += at->end == END_KILLED;
        signalled += at->end == END_SIGNAL && !at->has_finished;
        running += at->end == END_RUNNING;
        snapshots += at->end == END_SNAPSHOT;
        inexact += !at->exact;
    }
    printer_colour(printer, COLOUR_BOLD);
    printer_format(printer, "memtrack: %s process%s", format_count(job->count).text,
                   job->count == 1 ? "" : "es");
    printer_colour(printer, COLOUR_PLAIN);
    if (ranks)
        printer_format(printer, ", %s rank%s", format_count(ranks).text, ranks == 1 ? "" : "s");
    if (killed)
        printer_format(printer, ", %s killed", format_count(killed).text);
    if (signalled)
        printer_format(printer, ", %s ended by a signal", format_count(signalled).text);
    if (running)
        printer_format(printer, ", %s running", format_count(running).text);
    if (inexact)
        printer_format(printer, ", %s inexact", format_count(inexact).text);
    if (when.kind != WHEN_ENDED)
        printer_format(printer, ", up to %s",
                       when.kind == WHEN_PEAK ? "each one's peak"
                                              : format_duration(when.time).text);
    printer_format(printer, "\n\n%4s  %-*s %7s  %-8s %15s %14s %13s\n", "rank", HOST_WIDTH,
                   snapshots == job->count ? "snapshot" : "host",
                   snapshots == job->count ? "" : "pid", "device", "peak reserved", "peak in use",
                   when.kind == WHEN_ENDED ? "reserved last" : "reserved then");
}

static void write_sizes(struct printer *printer, const struct device_totals *device)
{
    size_t column = printer->column + 8;

    device_totals_write_name(printer, device);
    printer_pad_to(printer, column);
    printer_format(printer, " %10s ", format_size(device->peak[RESERVED]).text);
    if (device->capacity)
        printer_format(printer, "%3u%%", percentage(device->peak[RESERVED], device->capacity));
    printer_pad_to(printer, column + 16);
    printer_format(printer, " %14s %13s", format_size(device->peak[ALLOCATED]).text,
                   format_size(device->reserved).text);
}

static void write_mark(struct printer *printer, const char *mark)
{
    if (!mark)
        return;
    printer_pad_to(printer, STATE_COLUMN - 1);
    printer_colour(printer, COLOUR_YELLOW);
    printer_format(printer, " %s", mark);
    printer_colour(printer, COLOUR_PLAIN);
}

/* `device` is NULL for a process that had none. */
static void write_row(struct printer *printer, const struct process_totals *process,
                      const struct device_totals *device)
{
    printer_format(printer, process->rank == RANK_UNKNOWN ? "   -" : "%4d", process->rank);
    printer_pad_to(printer, HOST_COLUMN);
    if (process->end == END_SNAPSHOT) {
        printer_name(printer, process->host, HOST_WIDTH + PID_WIDTH);
    } else {
        printer_name(printer, process->host, HOST_WIDTH);
        printer_pad_to(printer, HOST_COLUMN + HOST_WIDTH);
        printer_format(printer, " %7d", process->pid);
    }
    printer_pad_to(printer, HOST_COLUMN + HOST_WIDTH + PID_WIDTH + 2);
    if (device)
        write_sizes(printer, device);
    else
        printer_format(printer, "no device");
    write_mark(printer, process_totals_unfinished(process));
    write_mark(printer, process->exact ? NULL : "inexact");
    printer_format(printer, "\n");
}

static void write_sites_apart(struct printer *printer, const struct gpu_user *heaviest,
                              const struct gpu_user *median)
{
    struct changes changes = changes_between(median->device->sites, heaviest->device->sites);
    size_t shown = 0;

    for (size_t i = 0; i < changes.count && shown < MOST_SITES; i++) {
        /* Beside a larger difference, one of a few bytes is left to the full text. */
        uint64_t least =
            shown && !printer->style.is_full ? heaviest->device->peak[ALLOCATED] / 200 : 0;

        if (changes.rows[i].after.bytes <= changes.rows[i].before.bytes + least)
            continue;
        if (!shown++)
            printer_format(printer,
                           "  What sets it apart, when most was in use (median -> heaviest):\n");
        change_write(printer, &changes.rows[i]);
    }
    if (!shown)
        printer_format(printer, "  No line had more in use: the difference is cached memory.\n");
    free(changes.rows);
}

static void write_heaviest(struct printer *printer, const struct gpu_users *users)
{
    const struct gpu_user *heaviest = &users->rows[users->count - 1];
    const struct gpu_user *median = &users->rows[(users->count - 1) / 2];
    uint64_t most = heaviest->device->peak[RESERVED], usual = median->device->peak[RESERVED];

    printer_format(printer, "\n");
    printer_colour(printer, COLOUR_BOLD);
    printer_format(printer, "Heaviest: %s", process_totals_name(heaviest->process).text);
    printer_colour(printer, COLOUR_PLAIN);
    printer_format(printer, ", peak reserved %s on ", format_size(most).text);
    device_totals_write_name(printer, heaviest->device);
    if (!by_weight(heaviest->device, median->device)) {
        printer_format(printer, ", the same as the median\n");
        return;
    }
    printer_format(printer, ", %s over the median (%s)\n", format_size(most - usual).text,
                   process_totals_name(median->process).text);
    write_sites_apart(printer, heaviest, median);
}

/* Ordinals say nothing here: each rank may see its own GPU as number 0. */
static const struct process_totals *rightful_user(const struct gpu_users *users,
                                                  const struct process_totals *process,
                                                  const struct device_totals *device)
{
    const struct process_totals *found = NULL;

    for (size_t i = 0; device->context && device->uuid && i < users->count; i++) {
        const struct gpu_user *user = &users->rows[i];

        if (user->device->uuid != device->uuid || user->process->host != process->host)
            continue;
        if (same_rank(user->process, process))
            return NULL;
        found = user->process;
    }
    return found;
}

static void write_stray(struct printer *printer, const struct process_totals *process,
                        const struct device_totals *device, const struct process_totals *user)
{
    printer_colour(printer, COLOUR_YELLOW);
    printer_format(printer, "%s holds a context on %s's GPU", process_totals_name(process).text,
                   process_totals_name(user).text);
    printer_colour(printer, COLOUR_PLAIN);
    printer_format(printer, " (its own ");
    device_totals_write_name(printer, device);
    printer_format(printer, ")");
    if (device->used_peak != UNKNOWN)
        printer_format(printer, ", taking %s", format_size(device->used_peak).text);
    printer_format(printer, "\n  made by ");
    site_write(printer, device->context);
}

static void write_strays(struct printer *printer, const struct job_totals *job,
                         const struct gpu_users *users)
{
    size_t count = 0;

    for (const struct process_totals *at = job->items; at < job->items + job->count; at++) {
        for (size_t i = 0; i < at->device_count; i++) {
            const struct process_totals *user = rightful_user(users, at, &at->devices[i]);

            if (!user || count++ >= MOST_STRAYS)
                continue;
            printer_format(printer, "%s", count == 1 ? "\n" : "");
            write_stray(printer, at, &at->devices[i], user);
        }
    }
    if (count > MOST_STRAYS)
        printer_format(printer, "and %s more contexts on other ranks' GPUs\n",
                       format_count(count - MOST_STRAYS).text);
}

static void write_failures(struct printer *printer, const struct job_totals *job)
{
    const struct process_totals *first = NULL;
    uint64_t requests = 0;

    for (const struct process_totals *at = job->items; at < job->items + job->count; at++) {
        for (size_t i = 0; i < at->device_count; i++)
            requests += at->devices[i].failed;
        if (requests && (!first || (at->ran_out && !first->ran_out)))
            first = at;
    }
    if (first)
        printer_format(printer, "\nRequests that failed, in all: %s. See %s.\n",
                       format_count(requests).text, process_totals_name(first).text);
}

/* Processes with the same notes share a paragraph. */
static void write_notes(struct printer *printer, const struct job_totals *job)
{
    const struct process_totals *end = job->items + job->count;
    size_t shown = 0;

    for (const struct process_totals *at = job->items; at < end; at++) {
        size_t earlier = 0, later = 0;

        for (const struct process_totals *other = job->items; *at->notes && other < end; other++)
            *(other < at ? &earlier : &later) += other->notes == at->notes;
        if (earlier || !later)
            continue;
        if (shown == MOST_NOTES) {
            printer_format(printer, "Other processes have notes too, in their own reports.\n");
            return;
        }
        printer_format(printer, "%snote, %s", shown++ ? "" : "\n", process_totals_name(at).text);
        if (later > 1)
            printer_format(printer, " and %s more", format_count(later - 1).text);
        printer_format(printer, ": ");
        printer_paragraph(printer, at->notes);
    }
}

/* Ranks mostly go wrong alike, so the first speaks for all. Returns that one, or NULL. */
static const struct process_totals *
write_kind(struct printer *printer, const struct job_totals *job, unsigned kind, bool is_fatal)
{
    const struct process_totals *first = NULL;
    size_t count = 0;

    for (size_t i = job->count; i-- > 0;) {
        const struct process_totals *at = &job->items[i];

        if (at->findings[kind] && !at->is_in_verdict[kind] &&
            (kind == FINDING_OOM && at->ran_out) == is_fatal) {
            first = at;
            count++;
        }
    }
    if (!first)
        return NULL;
    printer_format(printer, "\n%s in %s", finding_kind_name(kind), process_totals_name(first).text);
    if (count > 1)
        printer_format(printer, " and %s more", format_count(count - 1).text);
    if (is_fatal) {
        printer_format(printer, ", which %s never got past\n", count > 1 ? "they" : "it");
        verdict_write_words(printer, first->verdict);
        return first;
    }
    printer_format(printer, "\n  ");
    printer_paragraph(printer, first->findings[kind]);
    return first;
}

/* Returns the first process that a failure ended, or NULL. */
static const struct process_totals *write_findings(struct printer *printer,
                                                   const struct job_totals *job)
{
    const struct process_totals *ended = write_kind(printer, job, FINDING_OOM, true);

    for (unsigned kind = 0; kind < FINDING_KIND_COUNT; kind++) {
        /* Failures that other ranks got past would only distract from it. */
        if (kind != FINDING_OOM || !ended || printer->style.is_full)
            write_kind(printer, job, kind, false);
    }
    return ended;
}

static void write_neighbours(struct printer *printer, const struct job_totals *job)
{
    struct gpu_use *all = or_die(calloc(job->count + 1, sizeof *all));

    for (size_t i = 0; i < job->count; i++)
        all[i] = job->items[i].gpu_use;
    oom_neighbours_write(printer, all, job->count);
    free(all);
}

void ranks_write(struct printer *printer, const struct job_totals *job, struct when when)
{
    struct gpu_users users = gpu_users_of(job);
    const struct process_totals *of_interest;

    write_heading(printer, job, when);
    for (const struct process_totals *at = job->items; at < job->items + job->count; at++) {
        if (!at->device_count)
            write_row(printer, at, NULL);
        for (size_t i = 0; i < at->device_count; i++)
            write_row(printer, at, &at->devices[i]);
    }
    if (users.count > 1)
        write_heaviest(printer, &users);
    write_strays(printer, job, &users);
    write_failures(printer, job);
    of_interest = write_findings(printer, job);
    write_neighbours(printer, job);
    write_notes(printer, job);
    if (!of_interest && users.count)
        of_interest = users.rows[users.count - 1].process;
    if (of_interest && !printer->style.has_trace) {
        printer_format(printer, "\nFor a process's own report, keep the traces: --output FOLDER\n");
    } else if (of_interest) {
        printer_format(printer, "\nFor a process's own report: memtrack report ");
        escape_terminal(printer->out, of_interest->path, printer->style.unicode);
        printer_format(printer, "\n");
    }
    free(users.rows);
}
