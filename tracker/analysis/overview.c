#include "tracker/analysis/overview.h"

#include <stdio.h>

#include "tracker/analysis/lines.h"
#include "tracker/analysis/opaque_pools.h"
#include "tracker/base/sort.h"

/* A row takes at least one part in so many of what is in use, and a further line of a group too. */
enum {
    PARTS_FOR_A_ROW = 200,
    PARTS_FOR_A_LINE = 50
};

enum {
    MOST_ROWS = 10,
    FEWEST_ROWS = 2
};

struct builder {
    struct overview overview;
    const struct report *report;
    const struct report_device *device;
    enum moment moment;
    uint64_t least_line;
    uint32_t groups;
};

static bool is_in_use(const struct breakdown_part *part)
{
    return part->kind <= HELD_POOL;
}

/* Without its remark, an opaque pool would read as memory in use. */
static bool has_to_stay(const struct breakdown_part *part)
{
    return part->kind == HELD_POOL || part->kind == HELD_DRIVER;
}

/* A role explains its bytes, so it takes one row. Other memory is explained only by its lines. */
static void add_group(struct builder *builder, struct breakdown_part part, struct shares sites,
                      bool is_explained)
{
    struct lines lines = lines_of_sites(builder->report, &sites);
    const struct line *line = lines.rows.items;
    struct overview_row row = {.part = part, .weight = part.bytes, .group = builder->groups++};

    vector_free(&sites.rows);
    for (uint64_t left = part.bytes; left; left -= row.part.bytes, row.number++) {
        size_t lines_left = lines.rows.count - row.number;
        bool is_last = is_explained || lines_left < 2 || row.number + 1 == MOST_ROWS ||
                       line[row.number + 1].bytes < builder->least_line ||
                       line[row.number].bytes >= left;

        row.part.bytes = is_last ? left : line[row.number].bytes;
        row.lines = is_last ? lines_left : 1;
        if (lines_left) {
            snprintf(row.heaviest.what, sizeof row.heaviest.what, "%s", line[row.number].what);
            snprintf(row.heaviest.place, sizeof row.heaviest.place, "%s", line[row.number].place);
        }
        if (row.number)
            row.weight = line[row.number].bytes;
        if (!vector_push(&builder->overview.rows, row))
            builder->overview.rest += row.part.bytes;
    }
    lines_free(&lines);
}

static bool is_in_part(const struct report_account *account, const struct breakdown_part *part)
{
    enum account_class class = account->key.class;

    if (account->holder != part->owner)
        return false;
    if (part->kind == HELD_TENSORS)
        return class == ACCOUNT_TENSORS || class == ACCOUNT_INNER_TENSORS;
    return part->kind == HELD_BLOCKS && class == ACCOUNT_BLOCKS &&
           !(opaque_may_be_pool(account) && opaque_framework_of(part->name));
}

static void add_part(struct builder *builder, const struct breakdown_part *part)
{
    struct shares sites = {0};

    vector_each (account, &builder->device->accounts) {
        struct share site = {.id = account->key.stack,
                             .owner = account->owner,
                             .at_moment = account->at[builder->moment].bytes[ALLOCATED]};

        if (site.at_moment && is_in_part(account, part))
            sites.failed |= !vector_push(&sites.rows, site);
    }
    add_group(builder, *part, sites, false);
}

/* What a step does not explain is told by its holder, where that is known and large. */
static bool is_told_by_holder(const struct builder *builder, const struct role_site *site)
{
    vector_each (holder, &builder->device->holders.found.rows) {
        if (holder->bytes < builder->least_line)
            break;
        if (holder->names.path == site->holder)
            return holder->is_kept && site->holder;
    }
    return false;
}

/* Of one holder, or for 0 of one role. `told` gains their bytes. */
static struct shares shares_of_tensors(const struct builder *builder, uint32_t holder,
                                       enum role role, struct role_sums *told)
{
    struct shares sites = {0};

    vector_each (row, &builder->device->role_sites.sites.rows) {
        struct share site = {.id = row->stack, .owner = row->owner, .at_moment = row->bytes};

        if (holder ? row->holder == holder && is_told_by_holder(builder, row)
                   : row->role == role && !is_told_by_holder(builder, row)) {
            sites.failed |= !vector_push(&sites.rows, site);
            told->bytes[row->role] += row->bytes;
        }
    }
    return sites;
}

/* Takes their bytes from the roles', and returns them. */
static uint64_t add_holders(struct builder *builder, struct role_sums *sums)
{
    const struct holders *holders = &builder->device->holders.found;
    uint64_t bytes = 0;

    vector_each (holder, &holders->rows) {
        const struct holder *first = holders->rows.items;
        struct breakdown_part part = {
            .name = catalog_name(builder->report->catalog, holder->names.path),
            .remark = "",
            .kind = HELD_TENSORS};
        size_t index = builder->overview.rows.count;
        struct role_sums told = {{0}};
        struct shares sites;

        while (first->names.path != holder->names.path)
            first++;
        if (first != holder || !part.name)
            continue;
        sites = shares_of_tensors(builder, holder->names.path, ROLE_UNKNOWN, &told);
        for (enum role role = 0; role < ROLES; role++) {
            uint64_t taken =
                told.bytes[role] < sums->bytes[role] ? told.bytes[role] : sums->bytes[role];

            sums->bytes[role] -= taken;
            part.bytes += taken;
        }
        add_group(builder, part, sites, true);
        if (index < builder->overview.rows.count)
            builder->overview.rows.items[index].is_holder = true;
        bytes += part.bytes;
    }
    return bytes;
}

static void add_roles(struct builder *builder, struct role_sums sums, uint64_t tensors)
{
    if (builder->moment == NOW)
        tensors = bytes_less(tensors, add_holders(builder, &sums));
    for (enum role role = ROLES; role-- > 0;) {
        struct breakdown_part part = {.bytes =
                                          sums.bytes[role] < tensors ? sums.bytes[role] : tensors,
                                      .name = role_in_words(role),
                                      .remark = "",
                                      .kind = HELD_TENSORS};

        tensors -= part.bytes;
        add_group(builder, part, shares_of_tensors(builder, 0, role, &(struct role_sums){{0}}),
                  role != ROLE_UNKNOWN);
    }
}

/* What is in use, largest first, and then what is not. */
static int in_order_shown(const void *first, const void *second)
{
    const struct overview_row *a = first, *b = second;
    int order = is_in_use(&a->part) && is_in_use(&b->part) ? 0 : ORDER(a->part.kind, b->part.kind);

    order = order ? order : ORDER(b->part.bytes, a->part.bytes);
    order = order ? order : ORDER(a->group, b->group);
    return order ? order : ORDER(a->number, b->number);
}

static void fold(struct overview *overview, struct overview_row *gone)
{
    struct overview_row *before = NULL;

    vector_each (row, &overview->rows) {
        if (row->group == gone->group && row->number + 1 == gone->number)
            before = row;
    }
    if (before) {
        before->part.bytes += gone->part.bytes;
        before->lines += gone->lines;
    } else {
        overview->rest += gone->part.bytes;
    }
    *gone = overview->rows.items[--overview->rows.count];
    vector_sort(&overview->rows, in_order_shown);
}

/* Within a group, that is always the last. */
static struct overview_row *lightest_of(const struct overview *overview)
{
    struct overview_row *lightest = NULL;

    vector_each (row, &overview->rows) {
        if (!has_to_stay(&row->part) &&
            (!lightest || row->weight < lightest->weight ||
             (row->weight == lightest->weight && row->number >= lightest->number)))
            lightest = row;
    }
    return lightest;
}

bool overview_shorten(struct overview *overview)
{
    size_t may_go = 0;

    vector_each (row, &overview->rows)
        may_go += !has_to_stay(&row->part);
    if (may_go <= FEWEST_ROWS)
        return false;
    fold(overview, lightest_of(overview));
    return true;
}

/* The measure is what is in use, so that a tiny job has its rows beside a context and a segment. */
static uint64_t measure_of(const struct breakdown *breakdown)
{
    uint64_t in_use = 0, idle = 0;

    for (const struct breakdown_part *part = breakdown->parts;
         part < breakdown->parts + breakdown->count; part++) {
        in_use += is_in_use(part) ? part->bytes : 0;
        idle += part->kind == HELD_CACHED ? part->bytes : 0;
    }
    return in_use > idle / 1000 ? in_use : idle / 1000;
}

struct overview overview_of(const struct report *report, const struct report_device *device,
                            enum moment moment)
{
    struct builder builder = {.report = report, .device = device, .moment = moment};
    struct overview *overview = &builder.overview;
    struct role_sums roles = roles_at(device, moment);
    struct overview_row *lightest;
    struct breakdown breakdown;
    bool has_roles = false;

    breakdown_of(&breakdown, report, device, moment);
    overview->total = breakdown.total;
    overview->label = breakdown.label;
    overview->least = measure_of(&breakdown) / PARTS_FOR_A_ROW + 1;
    builder.least_line = measure_of(&breakdown) / PARTS_FOR_A_LINE + 1;
    for (enum role role = ROLE_UNKNOWN + 1; role < ROLES; role++)
        has_roles |= roles.bytes[role] >= overview->least;
    vector_each (site, &device->role_sites.sites.rows)
        has_roles |= is_told_by_holder(&builder, site);
    for (size_t i = 0; i < breakdown.count; i++) {
        if (has_roles && breakdown.parts[i].kind == HELD_TENSORS)
            overview->by_role += breakdown.parts[i].bytes;
        else
            add_part(&builder, &breakdown.parts[i]);
    }
    if (overview->by_role)
        add_roles(&builder, roles, overview->by_role);
    vector_sort(&overview->rows, in_order_shown);
    while ((lightest = lightest_of(overview)) &&
           (lightest->weight < overview->least || overview->rows.count > MOST_ROWS))
        fold(overview, lightest);
    return *overview;
}
