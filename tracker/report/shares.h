/* Sums of a device's accounts: the rows of a report's lists. */
#ifndef TRACKER_REPORT_SHARES_H
#define TRACKER_REPORT_SHARES_H

#include "tracker/report.h"

enum grouping {
    BY_KIND, /* these three share out reserved */
    BY_OWNER,
    BY_SITE,
    BY_TENSOR_SITE, /* the tensors' part of allocated */
    BY_SITE_IN_USE, /* these two share out allocated */
    BY_SCOPE,
};

struct share {
    uint32_t id;    /* a kind, an owner, a stack or a scope */
    uint32_t owner; /* of a site */
    uint64_t current, at_moment;
    uint64_t blocks, blocks_at_moment;
    uint64_t allocations, turnover;
    uint32_t merged; /* how many rows it stands for, if it is the rest */
};

struct shares {
    VECTOR(struct share) rows;
    bool failed;
};

/* The moment that a grouping's `at_peak` is of. */
enum moment grouping_peak(enum grouping grouping);
/* The rows come largest at the moment first, and may be empty. Free them with vector_free. */
struct shares shares_of(const struct report_device *device, enum grouping grouping,
                        enum moment moment);
/* Keeps the rows that are largest at the moment or now, in their order, and adds one for the rest.
 */
void shares_keep_largest(struct shares *shares, size_t most);

const char *owner_name(const struct catalog *catalog, uint32_t owner);
/* "outer/inner" */
void scope_write_path(struct buffer *out, const struct catalog *catalog, uint32_t scope);

#endif
