/* How a device's bytes are divided among sites, owners or roles. */
#ifndef TOOLS_CLI_COMPARE_SITE_SHARES_H
#define TOOLS_CLI_COMPARE_SITE_SHARES_H

#include "tools/cli/compare/sites.h"
#include "tracker/analysis/shares.h"

struct site_share {
    const struct site *site;
    uint64_t bytes;
};

/* In order of the sites' addresses. */
struct site_shares {
    struct site_share *rows;
    size_t count;
};

/* Free its rows. */
struct site_shares site_shares_of(struct site_finder *finder, const struct report_device *device,
                                  enum grouping grouping, enum moment moment);
/* Likewise, its tensors at the peak of allocated. */
struct site_shares site_shares_of_roles(const struct report_device *device);
/* Empty unless the job is a server. */
struct site_shares site_shares_of_budget(const struct report_device *device);

#endif
