#include "tools/export/html/series.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "tools/common/fail.h"
#include "tools/export/html/moment_list.h"
#include "tracker/analysis/breakdown.h"
#include "tracker/analysis/shares.h"
#include "tracker/base/escape.h"
#include "tracker/base/os.h"
#include "tracker/base/sort.h"
#include "tracker/render/breakdown.h"

enum part {
    PART_TENSORS,
    PART_BLOCKS,
    PART_CACHED,
    PARTS
};
enum {
    OWNERS = MOST_OWNERS + 1 /* the last is for all others */
};
enum {
    MOST_REFUSALS = 16 /* of new sites at one moment: each try costs a label */
};
#define UNNUMBERED UINT32_MAX

struct amount {
    uint64_t bytes, blocks;
};

struct site {
    uint32_t stack, owner;
    uint32_t number; /* on the page */
    struct amount live, shown;
};

struct moment_taken {
    uint64_t time;
    uint64_t bands[OWNERS][PARTS];
    size_t changes_end; /* in the text of the changes */
};

/* Where one of the report's accounts goes. */
struct route {
    uint32_t site, owner;
};

struct series {
    const struct report_device *device;
    const struct catalog *catalog;
    struct html_quota *quota;
    bool is_summary;
    struct moment_list chosen;
    size_t next, peak, room_for_peak;
    size_t room_for_names; /* the quota's, once the peak has had its share */
    uint32_t owners[MOST_OWNERS], owner_count;
    VECTOR(struct route) routes;
    VECTOR(struct site) sites; /* they start with SITE_OTHERS and SITE_NOT_KEPT */
    VECTOR(struct site *) live;
    struct table numbers_taken;
    VECTOR(struct moment_taken) moments;
    struct buffer changes;
};

static int highest_peak_first(const void *first, const void *second)
{
    const struct owner *a = first, *b = second;

    return a->peak != b->peak ? ORDER(b->peak, a->peak) : ORDER(a->name, b->name);
}

/* A summary's timeline knows no owners, so several are shown as one. */
static void choose_owners(struct series *series)
{
    VECTOR(struct owner) owners = {0};

    vector_each (owner, &series->device->owners)
        die_unless(!owner->peak || vector_push(&owners, *owner));
    vector_sort(&owners, highest_peak_first);
    vector_each (owner, &owners) {
        if (series->owner_count < MOST_OWNERS && !(series->is_summary && owners.count > 1))
            series->owners[series->owner_count++] = owner->name;
    }
    vector_free(&owners);
}

static void make_routes(struct series *series)
{
    struct table known = {0};

    for (uint32_t number = 0; number <= SITE_NOT_KEPT; number++)
        die_unless(vector_push(&series->sites, (struct site){.number = number}));
    vector_each (account, &series->device->accounts) {
        struct route route = {table_get(&known, account->key.stack, account->owner), 0};

        if (!route.site) {
            route.site = (uint32_t)series->sites.count;
            die_unless(table_put(&known, account->key.stack, account->owner, route.site) &&
                       vector_push(&series->sites, (struct site){account->key.stack, account->owner,
                                                                 .number = UNNUMBERED}));
        }
        while (route.owner < series->owner_count && series->owners[route.owner] != account->holder)
            route.owner++;
        die_unless(vector_push(&series->routes, route));
    }
    table_free(&known);
}

static void add_holding(struct series *series, struct split *splits, size_t account,
                        const struct holding *holding)
{
    struct route route = series->routes.items[account];
    enum account_class class = series->device->accounts.items[account].key.class;
    struct amount *live = &series->sites.items[route.site].live;

    /* The text report calls a pool's cache an owner; here it is that owner's cached part. */
    split_add(&splits[route.owner], class == ACCOUNT_POOL_CACHE ? ACCOUNT_BLOCKS : class, holding);
    live->bytes += holding->bytes[ALLOCATED];
    live->blocks += holding->bytes[ALLOCATED] ? holding->blocks : 0;
}

/* The report lists a device's accounts in the ledger's order. */
static void add_ledger(struct series *series, struct split *splits, const struct ledger *ledger)
{
    uint8_t device = series->device->accounts.items->key.device;

    for (size_t id = 1, next = 0; id < ledger->accounts.count && next < series->routes.count;
         id++) {
        if (ledger->accounts.items[id].key.device == device)
            add_holding(series, splits, next++, &ledger->accounts.items[id].now);
    }
}

static void add_highest(struct series *series, struct split *split, const uint64_t *bytes)
{
    struct role_sums tensors = roles_at(series->device, AT_ALLOCATED_PEAK);
    uint64_t in_tensors = 0;

    for (enum role role = 0; role < ROLES; role++)
        in_tensors += tensors.bytes[role];
    *(in_tensors ? &split->tensors : &split->plain) = bytes[ALLOCATED];
    split->segments = bytes[RESERVED] > bytes[ALLOCATED] ? bytes[RESERVED] - bytes[ALLOCATED] : 0;
    series->sites.items[SITE_NOT_KEPT].live.bytes = bytes[ALLOCATED];
}

/* Fills in the bands, and each site's `live`. */
static void gather(struct series *series, const struct chosen_moment *chosen,
                   const struct ledger *ledger, struct moment_taken *moment)
{
    struct split splits[OWNERS] = {{0}};

    vector_each (site, &series->sites)
        site->live = (struct amount){0};
    if (chosen->source == FROM_TIMELINE)
        add_highest(series, splits, chosen->instant.bytes);
    else if (chosen->source == FROM_LEDGER && ledger)
        add_ledger(series, splits, ledger);
    for (size_t i = 0; chosen->source <= NOW && i < series->routes.count; i++)
        add_holding(series, splits, i, &series->device->accounts.items[i].at[chosen->source]);
    for (size_t owner = 0; owner < OWNERS; owner++) {
        const struct split *split = &splits[owner];
        uint64_t inner =
            split->inner_tensors < split->segments ? split->inner_tensors : split->segments;

        moment->bands[owner][PART_TENSORS] = split->tensors + inner;
        moment->bands[owner][PART_BLOCKS] = split->plain;
        moment->bands[owner][PART_CACHED] = split->segments - inner;
    }
}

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
                                         &series->numbers_taken);

        site->number = number == SITE_OTHERS ? UNNUMBERED : number;
        *refusals += number == SITE_OTHERS;
    }
    return site->number != UNNUMBERED;
}

/* Returns how much of the room the sites that stay take. */
static size_t merge_smallest(struct series *series, size_t room)
{
    struct amount *others = &series->sites.items[SITE_OTHERS].live;
    size_t spent = 0, wanted = 0;
    unsigned refusals = 0;

    series->live.count = 0;
    for (size_t i = SITE_NOT_KEPT + 1; i < series->sites.count; i++) {
        struct site *site = &series->sites.items[i];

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

    vector_each (site, &series->sites) {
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
           !memcmp(last->bands, moment->bands, sizeof last->bands);
}

static void take_next(struct series *series, const struct ledger *ledger)
{
    struct moment_list *list = &series->chosen;
    size_t left = list->moments.count - series->next;
    const struct chosen_moment *chosen = &list->moments.items[series->next++];
    struct moment_taken moment = {.time = chosen->instant.time};
    size_t room = list->room_for_sites / left;

    gather(series, chosen, ledger, &moment);
    if (chosen->source == AT_ALLOCATED_PEAK) {
        series->peak = series->moments.count;
        list->room_for_sites += series->room_for_peak;
        room += series->room_for_peak;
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
    struct moment_taken unused;

    gather(series, &(struct chosen_moment){.source = AT_ALLOCATED_PEAK}, NULL, &unused);
    series->quota->kept_back = series->quota->own_room / 2;
    series->room_for_peak = merge_smallest(series, series->chosen.room_for_sites);
    series->chosen.room_for_sites -= series->room_for_peak;
    series->room_for_names = series->quota->own_room;
}

struct series *series_new(struct html_reading *reading, const struct report_device *device,
                          size_t room)
{
    struct series *series = or_die(malloc(sizeof *series));

    *series = (struct series){device, reading->loaded.report.catalog, &reading->quota,
                              .is_summary = trace_is_summary(reading->loaded.trace)};
    moment_list_choose(&series->chosen, &reading->first_pass, &reading->loaded, device, room);
    choose_owners(series);
    make_routes(series);
    provide_for_peak(series);
    return series;
}

uint64_t series_take_due(struct series *series, const struct ledger *ledger)
{
    while (series->next < series->chosen.moments.count) {
        const struct chosen_moment *chosen = &series->chosen.moments.items[series->next];

        if (chosen->source == FROM_LEDGER &&
            chosen->instant.position > (ledger ? ledger->events : 0))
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
                is_used |= moment->bands[owner][part] != 0;
            if (is_used)
                bands[count++] = (struct band){owner, part};
        }
    }
    return count;
}

void series_write(const struct series *series, struct buffer *out)
{
    static const char *const parts[PARTS] = {"tensors", "blocks", "cached"};
    const char *others = series->owner_count ? "other libraries" : "all libraries";
    struct band bands[OWNERS * PARTS];
    size_t count = find_bands(series, bands), written = 0;

    buffer_add_text(out, ",\"bands\":[");
    for (size_t i = 0; i < count; i++) {
        buffer_format(out, "%s{\"part\":\"%s\",\"owner\":", i ? "," : "", parts[bands[i].part]);
        escape_json(out, bands[i].owner < series->owner_count
                             ? owner_name(series->catalog, series->owners[bands[i].owner])
                             : others);
        buffer_add_text(out, "}");
    }
    buffer_add_text(out, "],\"moments\":[");
    vector_each (moment, &series->moments) {
        buffer_format(out, "%s{\"time\":%" PRIu64 ".%06" PRIu64 ",\"bands\":[",
                      moment == series->moments.items ? "" : ",", moment->time / SECOND,
                      moment->time % SECOND / 1000);
        for (size_t i = 0; i < count; i++)
            buffer_format(out, "%s%" PRIu64, i ? "," : "",
                          moment->bands[bands[i].owner][bands[i].part]);
        buffer_add_text(out, "],\"changes\":[");
        buffer_add(out, buffer_text(&series->changes) + written, moment->changes_end - written);
        buffer_add_text(out, "]}");
        written = moment->changes_end;
    }
    buffer_format(out, "],\"peakMoment\":%zu", series->peak);
}

void series_free(struct series *series)
{
    vector_free(&series->chosen.moments);
    vector_free(&series->routes);
    vector_free(&series->sites);
    vector_free(&series->live);
    vector_free(&series->moments);
    table_free(&series->numbers_taken);
    buffer_free(&series->changes);
    free(series);
}
