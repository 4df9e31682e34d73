#include "tools/cli/ranks.h"

#include <stdlib.h>

#include "tools/cli/changes.h"
#include "tools/cli/command.h"

#include "tracker/analysis/findings/findings.h"
#include "tracker/base/escape.h"
#include "tracker/base/sort.h"

enum {
    MOST_SITES = 6,
    MOST_STRAYS = 8,
    MOST_NOTES = 4,
    HOST_COLUMN = 6,
    HOST_WIDTH = 13,
    STATE_COLUMN = 84
};

/* A process with its own device: the one on which it reserved the most. */
struct tenant {
    const struct digest *process;
    const struct device_digest *device;
};

static int by_weight(const struct device_digest *a, const struct device_digest *b)
{
    int order = ORDER(a->peak[RESERVED], b->peak[RESERVED]);

    return order ? order : ORDER(a->peak[ALLOCATED], b->peak[ALLOCATED]);
}

static const struct device_digest *own_device(const struct digest *process)
{
    const struct device_digest *own = NULL;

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
    const struct tenant *a = first, *b = second;
    int order = by_weight(a->device, b->device);

    return order ? order : ORDER(b->process, a->process);
}

struct tenants {
    struct tenant *rows; /* the lightest first */
    size_t count;
};

/* Beside processes that have ranks, one without is a launcher or a helper. */
static struct tenants tenants_of(const struct digests *digests)
{
    struct tenants tenants = {or_die(calloc(digests->count + 1, sizeof *tenants.rows)), 0};

    for (const struct digest *at = digests->items; at < digests->items + digests->count; at++) {
        struct tenant tenant = {at, own_device(at)};

        if (tenant.device && (at->rank != RANK_UNKNOWN || digests->items->rank == RANK_UNKNOWN))
            tenants.rows[tenants.count++] = tenant;
    }
    qsort(tenants.rows, tenants.count, sizeof *tenants.rows, lightest_first);
    return tenants;
}

static bool same_rank(const struct digest *a, const struct digest *b)
{
    return a == b || (a->rank == b->rank && a->rank != RANK_UNKNOWN);
}

static void write_heading(struct page *page, const struct digests *digests, struct when when)
{
    size_t ranks = 0, killed = 0, signalled = 0, running = 0, inexact = 0;

    for (const struct digest *at = digests->items; at < digests->items + digests->count; at++) {
        ranks += at->rank != RANK_UNKNOWN && (at == digests->items || !same_rank(at, at - 1));
        killed += at->end == END_KILLED;
        signalled += at->end == END_SIGNAL && !at->has_finished;
        running += at->end == END_RUNNING;
        inexact += !at->exact;
    }
    page_ink(page, INK_BOLD);
    page_print(page, "memtrack: %s process%s", format_count(digests->count).text,
               digests->count == 1 ? "" : "es");
    page_ink(page, INK_PLAIN);
    if (ranks)
        page_print(page, ", %s rank%s", format_count(ranks).text, ranks == 1 ? "" : "s");
    if (killed)
        page_print(page, ", %s killed", format_count(killed).text);
    if (signalled)
        page_print(page, ", %s ended by a signal", format_count(signalled).text);
    if (running)
        page_print(page, ", %s running", format_count(running).text);
    if (inexact)
        page_print(page, ", %s inexact", format_count(inexact).text);
    if (when.kind != WHEN_ENDED)
        page_print(page, ", up to %s",
                   when.kind == WHEN_PEAK ? "each one's peak" : format_duration(when.time).text);
    page_print(page, "\n\n%4s  %-*s %7s  %-8s %15s %14s %13s\n", "rank", HOST_WIDTH, "host", "pid",
               "device", "peak reserved", "peak in use",
               when.kind == WHEN_ENDED ? "reserved last" : "reserved then");
}

static void write_sizes(struct page *page, const struct device_digest *device)
{
    size_t column = page->column + 8;

    device_digest_write_name(page, device);
    page_pad_to(page, column);
    page_print(page, " %10s ", format_size(device->peak[RESERVED]).text);
    if (device->capacity)
        page_print(page, "%3u%%", percentage(device->peak[RESERVED], device->capacity));
    page_pad_to(page, column + 16);
    page_print(page, " %14s %13s", format_size(device->peak[ALLOCATED]).text,
               format_size(device->reserved).text);
}

static void write_mark(struct page *page, const char *mark)
{
    if (!mark)
        return;
    page_pad_to(page, STATE_COLUMN - 1);
    page_ink(page, INK_YELLOW);
    page_print(page, " %s", mark);
    page_ink(page, INK_PLAIN);
}

/* `device` is NULL for a process that had none. */
static void write_row(struct page *page, const struct digest *process,
                      const struct device_digest *device)
{
    page_print(page, process->rank == RANK_UNKNOWN ? "   -" : "%4d", process->rank);
    page_pad_to(page, HOST_COLUMN);
    page_name(page, process->host, HOST_WIDTH);
    page_pad_to(page, HOST_COLUMN + HOST_WIDTH);
    page_print(page, " %7d  ", process->pid);
    if (device)
        write_sizes(page, device);
    else
        page_print(page, "no device");
    write_mark(page, digest_unfinished(process));
    write_mark(page, process->exact ? NULL : "inexact");
    page_print(page, "\n");
}

static void write_sites_apart(struct page *page, const struct tenant *heaviest,
                              const struct tenant *median)
{
    struct changes changes = changes_between(median->device->sites, heaviest->device->sites);
    size_t shown = 0;

    for (size_t i = 0; i < changes.count && shown < MOST_SITES; i++) {
        if (changes.rows[i].after.bytes <= changes.rows[i].before.bytes)
            continue;
        if (!shown++)
            page_print(page, "  What sets it apart, when most was in use (median -> heaviest):\n");
        change_write(page, &changes.rows[i]);
    }
    if (!shown)
        page_print(page, "  No line had more in use: the difference is cached memory.\n");
    free(changes.rows);
}

static void write_heaviest(struct page *page, const struct tenants *tenants)
{
    const struct tenant *heaviest = &tenants->rows[tenants->count - 1];
    const struct tenant *median = &tenants->rows[(tenants->count - 1) / 2];
    uint64_t most = heaviest->device->peak[RESERVED], usual = median->device->peak[RESERVED];

    page_print(page, "\n");
    page_ink(page, INK_BOLD);
    page_print(page, "Heaviest: %s", digest_name(heaviest->process).text);
    page_ink(page, INK_PLAIN);
    page_print(page, ", peak reserved %s on ", format_size(most).text);
    device_digest_write_name(page, heaviest->device);
    if (!by_weight(heaviest->device, median->device)) {
        page_print(page, ", the same as the median\n");
        return;
    }
    page_print(page, ", %s over the median (%s)\n", format_size(most - usual).text,
               digest_name(median->process).text);
    write_sites_apart(page, heaviest, median);
}

/* Ordinals say nothing here: each rank may see its own GPU as number 0. */
static const struct digest *rightful_tenant(const struct tenants *tenants,
                                            const struct digest *process,
                                            const struct device_digest *device)
{
    const struct digest *found = NULL;

    for (size_t i = 0; device->context && device->uuid && i < tenants->count; i++) {
        const struct tenant *tenant = &tenants->rows[i];

        if (tenant->device->uuid != device->uuid || tenant->process->host != process->host)
            continue;
        if (same_rank(tenant->process, process))
            return NULL;
        found = tenant->process;
    }
    return found;
}

static void write_stray(struct page *page, const struct digest *process,
                        const struct device_digest *device, const struct digest *tenant)
{
    page_ink(page, INK_YELLOW);
    page_print(page, "%s holds a context on %s's GPU", digest_name(process).text,
               digest_name(tenant).text);
    page_ink(page, INK_PLAIN);
    page_print(page, " (its own ");
    device_digest_write_name(page, device);
    page_print(page, ")");
    if (device->used_peak != UNKNOWN)
        page_print(page, ", taking %s", format_size(device->used_peak).text);
    page_print(page, "\n  made by ");
    site_write(page, device->context);
}

static void write_strays(struct page *page, const struct digests *digests,
                         const struct tenants *tenants)
{
    size_t count = 0;

    for (const struct digest *at = digests->items; at < digests->items + digests->count; at++) {
        for (size_t i = 0; i < at->device_count; i++) {
            const struct digest *tenant = rightful_tenant(tenants, at, &at->devices[i]);

            if (!tenant || count++ >= MOST_STRAYS)
                continue;
            page_print(page, "%s", count == 1 ? "\n" : "");
            write_stray(page, at, &at->devices[i], tenant);
        }
    }
    if (count > MOST_STRAYS)
        page_print(page, "and %s more contexts on other ranks' GPUs\n",
                   format_count(count - MOST_STRAYS).text);
}

static void write_failures(struct page *page, const struct digests *digests)
{
    const struct digest *first = NULL;
    uint64_t requests = 0;

    for (const struct digest *at = digests->items; at < digests->items + digests->count; at++) {
        for (size_t i = 0; i < at->device_count; i++)
            requests += at->devices[i].failed;
        first = first || !requests ? first : at;
    }
    if (first)
        page_print(page, "\nRequests that failed, in all: %s. See %s.\n",
                   format_count(requests).text, digest_name(first).text);
}

/* Processes with the same notes share a paragraph. */
static void write_notes(struct page *page, const struct digests *digests)
{
    const struct digest *end = digests->items + digests->count;
    size_t shown = 0;

    for (const struct digest *at = digests->items; at < end; at++) {
        size_t earlier = 0, later = 0;

        for (const struct digest *other = digests->items; *at->notes && other < end; other++)
            *(other < at ? &earlier : &later) += other->notes == at->notes;
        if (earlier || !later)
            continue;
        if (shown == MOST_NOTES) {
            page_print(page, "Other processes have notes too, in their own reports.\n");
            return;
        }
        page_print(page, "%snote, %s", shown++ ? "" : "\n", digest_name(at).text);
        if (later > 1)
            page_print(page, " and %s more", format_count(later - 1).text);
        page_print(page, ": ");
        page_paragraph(page, at->notes);
    }
}

/* Ranks mostly go wrong alike, so the first speaks for each kind. */
static void write_findings(struct page *page, const struct digests *digests)
{
    for (unsigned kind = 0; kind < FINDING_NUMBERS; kind++) {
        const struct digest *first = NULL;
        size_t count = 0;

        for (size_t i = digests->count; i-- > 0;) {
            if (digests->items[i].findings[kind]) {
                first = &digests->items[i];
                count++;
            }
        }
        if (!first)
            continue;
        page_print(page, "\n%s in %s", finding_kind_name(kind), digest_name(first).text);
        if (count > 1)
            page_print(page, " and %s more", format_count(count - 1).text);
        page_print(page, "\n  ");
        page_paragraph(page, first->findings[kind]);
    }
}

static void write_neighbours(struct page *page, const struct digests *digests)
{
    struct presence *all = or_die(calloc(digests->count + 1, sizeof *all));

    for (size_t i = 0; i < digests->count; i++)
        all[i] = digests->items[i].presence;
    neighbours_write(page, all, digests->count);
    free(all);
}

void ranks_write(struct page *page, const struct digests *digests, struct when when)
{
    struct tenants tenants = tenants_of(digests);

    write_heading(page, digests, when);
    for (const struct digest *at = digests->items; at < digests->items + digests->count; at++) {
        if (!at->device_count)
            write_row(page, at, NULL);
        for (size_t i = 0; i < at->device_count; i++)
            write_row(page, at, &at->devices[i]);
    }
    if (tenants.count > 1)
        write_heaviest(page, &tenants);
    write_strays(page, digests, &tenants);
    write_failures(page, digests);
    write_findings(page, digests);
    write_neighbours(page, digests);
    write_notes(page, digests);
    if (tenants.count) {
        page_print(page, "\nFor all of a process's lines: memtrack report ");
        escape_terminal(page->out, tenants.rows[tenants.count - 1].process->path,
                        page->style.unicode);
        page_print(page, "\n");
    }
    free(tenants.rows);
}
