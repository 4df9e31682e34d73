/* How one device's sites differ from another's. */
#ifndef TOOLS_CLI_COMPARE_CHANGES_H
#define TOOLS_CLI_COMPARE_CHANGES_H

#include "tools/cli/compare/site_shares.h"
#include "tracker/base/units.h"

/* A side that lacks the site has NULL and 0. */
struct change {
    struct site_share before, after;
};

struct changes {
    struct change *rows; /* the largest difference first; free it with free */
    size_t count;
};

/* Sites that were read with DETAIL_ACROSS_RUNS are paired by name and the order of their lines, and
 * others only with themselves. A pair that is empty on both sides is left out. */
struct changes changes_between(struct site_shares before, struct site_shares after);

static inline uint64_t size_gap(uint64_t a, uint64_t b)
{
    return a > b ? a - b : b - a;
}

static inline const struct site *change_site(const struct change *change)
{
    return change->after.site ? change->after.site : change->before.site;
}

/* "+1.50 GiB", "-512 B" */
struct figure format_change(uint64_t before, uint64_t after);
/* One line: the difference, both sizes and the site. */
void change_write(struct printer *printer, const struct change *change);

#endif
