/* Sums of a device's accounts: the rows of a report's lists. */
#ifndef TRACKER_ANALYSIS_SHARES_H
#define TRACKER_ANALYSIS_SHARES_H

#include "tracker/analysis/views/report_device.h"
#include "tracker/base/buffer.h"
#include "tracker/events/catalog.h"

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
/* The same in any order. */
struct shares shares_unsorted(const struct report_device *device, enum grouping grouping,
                              enum moment moment);
/* The `most` rows that are largest at the grouping's peak or now, and one for the rest. Up to
 * `most_empty` of them hold nothing at either moment. */
struct shares shares_largest(const struct report_device *device, enum grouping grouping,
                             size_t most, size_t most_empty);
/* At their moment. */
uint64_t shares_total(const struct shares *shares);

const char *owner_name(const struct catalog *catalog, uint32_t owner);
/* "outer/inner" */
void scope_write_path(struct buffer *out, const struct catalog *catalog, uint32_t scope);

#endif
