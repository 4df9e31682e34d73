#include "tools/cli/compare/site_shares.h"

#include <stdlib.h>

#include "tools/common/fail.h"
#include "tracker/base/sort.h"
#include "tracker/render/sections/budget.h"

static int by_site_address(const void *first, const void *second)
{
    const struct site_share *a = first, *b = second;

    return ORDER((uintptr_t)a->site, (uintptr_t)b->site);
}

static void merge_equal_sites(struct site_shares *shares)
{
    size_t kept = 0;

    qsort(shares->rows, shares->count, sizeof *shares->rows, by_site_address);
    for (size_t i = 0; i < shares->count; i++) {
        if (kept && shares->rows[kept - 1].site == shares->rows[i].site)
            shares->rows[kept - 1].bytes += shares->rows[i].bytes;
        else
            shares->rows[kept++] = shares->rows[i];
    }
    shares->count = kept;
    shares->rows = or_die(reallocarray(shares->rows, kept + 1, sizeof *shares->rows));
}

struct site_shares site_shares_of(struct site_finder *finder, const struct report_device *device,
                                  enum grouping grouping, enum moment moment)
{
    struct shares shares = shares_of(device, grouping, moment);
    struct site_shares kept = {
        or_die(shares.failed ? NULL : calloc(shares.rows.count + 1, sizeof *kept.rows)), 0};

    vector_each (share, &shares.rows) {
        /* An empty site still has its place in the order of lines. */
        if (!share->at_moment && !(finder->across_runs && share->allocations))
            continue;
        kept.rows[kept.count++] = (struct site_share){
            grouping == BY_OWNER ? site_of_owner(owner_name(finder->catalog, share->id))
                                 : site_find(finder, share->id, share->owner),
            share->at_moment};
    }
    vector_free(&shares.rows);
    merge_equal_sites(&kept);
    return kept;
}

struct site_shares site_shares_of_roles(const struct report_device *device)
{
    struct role_sums sums = roles_at(device, AT_ALLOCATED_PEAK);
    struct site_shares kept = {or_die(calloc(ROLES, sizeof *kept.rows)), 0};

    for (enum role role = 0; role < ROLES; role++) {
        if (sums.bytes[role])
            kept.rows[kept.count++] =
                (struct site_share){site_of_owner(role_names[role]), sums.bytes[role]};
    }
    merge_equal_sites(&kept);
    return kept;
}

struct site_shares site_shares_of_budget(const struct report_device *device)
{
    struct site_shares kept = {or_die(calloc(BUDGET_PARTS, sizeof *kept.rows)), 0};

    for (enum budget_part part = 0; part < BUDGET_PARTS; part++) {
        if (device->budget.rows[part].bytes)
            kept.rows[kept.count++] = (struct site_share){site_of_owner(budget_part_key(part)),
                                                          device->budget.rows[part].bytes};
    }
    merge_equal_sites(&kept);
    return kept;
}
