#include "tools/export/html/series.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "tools/common/fail.h"
#include "tools/export/html/last_failure.h"
#include "tools/export/html/tally.h"
#include "tracker/analysis/shares.h"
#include "tracker/base/escape.h"
#include "tracker/base/os.h"
#include "tracker/base/sort.h"

enum {
    MOST_REFUSALS = 16 /* of new sites at one moment: each try costs a label */
};

struct moment_taken {
    uint64_t time;
    struct levels levels;
    size_t changes_end; /* in the text of the changes */
};

struct series {
    const struct catalog *catalog;
    struct html_quota *quota;
    struct tally tally;
    struct moment_list chosen;
    size_t next, peak, room_for_peak, failure, room_for_failure;
    size_t room_for_names; /* the quota's, once the peak has had its share */
    VECTOR(struct site *) live;
    struct table numbers_taken;
    VECTOR(struct moment_taken) moments;
    struct buffer changes;
};

static int largest_first(const void *first, const void *second)
{
    const struct site *a = *(struct site *const *)first, *b = *(struct site *const *)second;

    return a->live.bytes != b->live.bytes ? ORDER(b->live.bytes, a->live.bytes) : ORDER(a, b);
}

static bool has_changed(const struct site *site)
{
    return site->live.bytes != site->shown.bytes || site->live.blocks != site->shown.blocks;
}

/* A site pays for its removal when it appears, so that leaving it out is always possible. */
static size_t cost_of(const struct site *site)
{
    return has_changed(site) ? CHANGE_BYTES + (site->shown.bytes ? 0 : REMOVAL_BYTES) : 0;
}

static bool has_number(struct series *series, struct site *site, unsigned *refusals)
{
    if (site->number == UNNUMBERED && *refusals < MOST_REFUSALS) {
        uint32_t number = html_sites_add(series->quota, series->catalog, site->stack, site->owner,
                                         site->role == NO_ROLE ? NULL : role_names[site->role],
                                         &series->numbers_taken);

        site->number = number == SITE_OTHERS ? UNNUMBERED : number;
        *refusals += number == SITE_OTHERS;
    }
    return site->number != UNNUMBERED;
}

/* Returns how much of the room the sites that stay take. */
static size_t merge_smallest(struct series *series, size_t room)
{
    struct amount *others = &series->tally.sites.items[SITE_OTHERS].live;
    size_t spent = 0, wanted = 0;
    unsigned refusals = 0;

    series->live.count = 0;
    for (size_t i = SITE_NOT_KEPT + 1; i < series->tally.sites.count; i++) {
        struct site *site = &series->tally.sites.items[i];

        if (site->live.bytes) {
            die_unless(vector_push(&series->live, site));
            wanted += site->number == UNNUMBERED ? room + 1 : cost_of(site);
        }
    }
    if (wanted > room)
        qsort(series->live.items, series->live.count, sizeof(struct site *), largest_first);
    vector_each (entry, &series->live) {
        struct site *site = *entry;

        if (spent + cost_of(site) <= room && has_number(series, site, &refusals)) {
            spent += cost_of(site);
            continue;
        }
        others->bytes += site->live.bytes;
        others->blocks += site->live.blocks;
        site->live = (struct amount){0};
    }
    return spent;
}

static void write_changes(struct series *series)
{
    const char *comma = "";

    vector_each (site, &series->tally.sites) {
        if (!has_changed(site))
            continue;
        site->shown = site->live;
        buffer_format(&series->changes, "%s%" PRIu32 ",%" PRIu64 ",%" PRIu64, comma, site->number,
                      site->live.bytes, site->live.blocks);
        comma = ",";
    }
}

static bool repeats_last(const struct series *series, const struct moment_taken *moment)
{
    const struct moment_taken *last =
        series->moments.count ? &series->moments.items[series->moments.count - 1] : NULL;

    return last && last->time == moment->time &&
           !memcmp(last->levels.bands, moment->levels.bands, sizeof last->levels.bands);
}

static void take_next(struct series *series, const struct ledger *ledger)
{
    struct moment_list *list = &series->chosen;
    size_t left = list->moments.count - series->next;
    const struct chosen_moment *chosen = &list->moments.items[series->next++];
    struct moment_taken moment = {chosen->instant.time,
                                  .levels = tally_take(&series->tally, chosen, ledger)};
    size_t room = list->room_for_sites / left;

    if (chosen->source == AT_ALLOCATED_PEAK) {
        series->peak = series->moments.count;
        list->room_for_sites += series->room_for_peak;
        room += series->room_for_peak;
    } else if (chosen->source == AT_FAILURE) {
        series->failure = series->moments.count;
        list->room_for_sites += series->room_for_failure;
        room += series->room_for_failure;
    } else if (repeats_last(series, &moment)) {
        return;
    }
    series->quota->kept_back = series->room_for_names * (left - 1) / list->moments.count;
    list->room_for_sites -= merge_smallest(series, room);
    write_changes(series);
    moment.changes_end = series->changes.length;
    die_unless(vector_push(&series->moments, moment));
}

/* The peak's sites are served first, both with room and with a place in the page's list. */
static void provide_for_peak(struct series *series)
{
    tally_take(&series->tally, &(struct chosen_moment){.source = AT_ALLOCATED_PEAK}, NULL);
    series->quota->kept_back = series->quota->own_room / 2;
    series->room_for_peak = merge_smallest(series, series->chosen.room_for_sites);
    series->chosen.room_for_sites -= series->room_for_peak;
    series->room_for_names = series->quota->own_room;
}

/* The page opens there, so its sites come next. Each may have two roles. */
static void provide_for_failure(struct series *series)
{
    size_t wanted = series->tally.at_failure->accounts.count * 2 * (CHANGE_BYTES + REMOVAL_BYTES);
    size_t most = series->chosen.room_for_sites / 2;

    series->room_for_failure = wanted < most ? wanted : most;
    series->chosen.room_for_sites -= series->room_for_failure;
}

struct series *series_new(struct html_reading *reading, const struct report_device *device,
                          size_t room)
{
    struct series *series = or_die(malloc(sizeof *series));

    *series = (struct series){reading->loaded.report.catalog, .quota = &reading->quota};
    moment_list_choose(&series->chosen, &reading->first_pass, &reading->loaded, device, room);
    tally_start(&series->tally, device, last_failure_view(&reading->loaded.report, device),
                &reading->first_pass.roles, trace_is_summary(reading->loaded.trace));
    provide_for_peak(series);
    if (series->tally.at_failure)
        provide_for_failure(series);
    return series;
}

uint64_t series_take_due(struct series *series, const struct ledger *ledger)
{
    while (series->next < series->chosen.moments.count) {
        const struct chosen_moment *chosen = &series->chosen.moments.items[series->next];
        bool reads_ledger = chosen->source == FROM_LEDGER ||
                            (chosen->source == AT_FAILURE && !series->tally.is_summary);

        if (reads_ledger && chosen->instant.position > (ledger ? ledger->events : 0))
            return chosen->instant.position;
        take_next(series, ledger);
    }
    return NOTHING_DUE;
}

struct band {
    size_t owner;
    enum part part;
};

/* What is in use lies under all that is cached, so that its top is the line of allocated. */
static size_t find_bands(const struct series *series, struct band *bands)
{
    size_t count = 0;

    for (enum part part = 0; part < PARTS; part++) {
        for (size_t owner = 0; owner < OWNERS; owner++) {
            bool is_used = false;

            vector_each (moment, &series->moments)
                is_used |= moment->levels.bands[owner][part] != 0;
            if (is_used)
                bands[count++] = (struct band){owner, part};
        }
    }
    return count;
}

/* The steadiest lie lowest. */
static size_t find_roles(const struct series *series, enum role *roles)
{
    static const enum role order[ROLES] = {ROLE_WEIGHTS,    ROLE_OPTIMIZER, ROLE_KV_CACHE,
                                           ROLE_UNKNOWN,    ROLE_GRADIENTS, ROLE_ACTIVATIONS,
                                           ROLE_TEMPORARIES};
    size_t count = 0;

    for (size_t i = 0; i < ROLES; i++) {
        bool is_used = false;

        vector_each (moment, &series->moments)
            is_used |= moment->levels.roles[order[i]] != 0;
        if (is_used)
            roles[count++] = order[i];
    }
    return count;
}

void series_write(const struct series *series, struct buffer *out)
{
    static const char *const parts[PARTS] = {"tensors", "blocks", "cached"};
    const char *others = series->tally.owner_count ? "other libraries" : "all libraries";
    struct band bands[OWNERS * PARTS];
    enum role roles[ROLES];
    size_t count = find_bands(series, bands), role_count = find_roles(series, roles), written = 0;

    buffer_add_text(out, ",\"bands\":[");
    for (size_t i = 0; i < count; i++) {
        buffer_format(out, "%s{\"part\":\"%s\",\"owner\":", i ? "," : "", parts[bands[i].part]);
        escape_json(out, bands[i].owner < series->tally.owner_count
                             ? owner_name(series->catalog, series->tally.owners[bands[i].owner])
                             : others);
        buffer_add_text(out, "}");
    }
    buffer_add_text(out, "],\"roles\":[");
    for (size_t i = 0; i < role_count; i++)
        buffer_format(out, "%s\"%s\"", i ? "," : "", role_names[roles[i]]);
    buffer_add_text(out, "],\"moments\":[");
    vector_each (moment, &series->moments) {
        buffer_format(out, "%s{\"time\":%" PRIu64 ".%06" PRIu64 ",\"bands\":[",
                      moment == series->moments.items ? "" : ",", moment->time / SECOND,
                      moment->time % SECOND / 1000);
        for (size_t i = 0; i < count; i++)
            buffer_format(out, "%s%" PRIu64, i ? "," : "",
                          moment->levels.bands[bands[i].owner][bands[i].part]);
        for (size_t i = 0; i < role_count; i++)
            buffer_format(out, "%s%" PRIu64, i ? "," : "],\"roles\":[",
                          moment->levels.roles[roles[i]]);
        buffer_add_text(out, "],\"changes\":[");
        buffer_add(out, buffer_text(&series->changes) + written, moment->changes_end - written);
        buffer_add_text(out, "]}");
        written = moment->changes_end;
    }
    buffer_format(out, "],\"peakMoment\":%zu", series->peak);
    if (series->tally.at_failure)
        buffer_format(out, ",\"failureMoment\":%zu", series->failure);
}

void series_free(struct series *series)
{
    vector_free(&series->chosen.moments);
    tally_free(&series->tally);
    vector_free(&series->live);
    vector_free(&series->moments);
    table_free(&series->numbers_taken);
    buffer_free(&series->changes);
    free(series);
}
