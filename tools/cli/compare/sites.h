/* Sites in a form that outlives their trace, and is shared between traces. */
#ifndef TOOLS_CLI_COMPARE_SITES_H
#define TOOLS_CLI_COMPARE_SITES_H

#include "tracker/base/table.h"
#include "tracker/events/catalog.h"
#include "tracker/render/printer.h"

/* Stacks that read the same are one site. Equal sites, like equal texts, have one address. */
struct site {
    const char *owner, *what, *place;
    /* The rest is set only for sites that are to be matched across runs. */
    const char *name;      /* free of lines, addresses and folders */
    uint64_t offset, line; /* of a native site's call; 0 when unknown */
};

/* One thread's memory of the stacks that it has met: ranks share most of theirs, and labelling a
 * deep one costs far more than knowing it again. Starts as all zeros but for `across_runs`. */
struct site_finder {
    bool across_runs;
    struct table known;
    const struct catalog *catalog;
    uint64_t *frame_hashes;
};

void site_finder_turn_to(struct site_finder *finder, const struct catalog *catalog);
const struct site *site_find(struct site_finder *finder, uint32_t stack, uint32_t owner);
void site_finder_free(struct site_finder *finder);
/* Stands for all of an owner's sites together, or a role's. */
const struct site *site_of_owner(const char *owner);

/* Fills the rest of a line, and ends it. */
void site_write(struct printer *printer, const struct site *site);

#endif
