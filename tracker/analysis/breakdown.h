/* What a device held at one moment, from the figure in nvidia-smi down to each owner's tensors. */
#ifndef TRACKER_ANALYSIS_BREAKDOWN_H
#define TRACKER_ANALYSIS_BREAKDOWN_H

#include "tracker/analysis/report.h"

enum {
    MOST_OWNERS = 6
};

/* What lies in one owner's reserved memory. */
struct split {
    uint64_t plain, tensors, segments, inner_tensors;
    uint64_t maybe_pool; /* a part of plain, which split_add leaves alone */
};

/* The first four are in use, as far as can be seen. */
enum held_as {
    HELD_TENSORS,
    HELD_BLOCKS,
    HELD_OTHER_OWNERS,
    HELD_POOL,
    HELD_CACHED,
    HELD_ROUNDING,
    HELD_DRIVER
};

struct breakdown_part {
    uint64_t bytes;
    const char *name, *remark; /* they read as one; the name is the host's own bytes */
    const char *setting;       /* for an opaque pool, the one that turns it off */
    enum held_as kind;
    uint32_t owner; /* or 0 */
    bool has_roles; /* the device's roles share it out */
};

struct breakdown {
    uint64_t total;
    const char *label;
    size_t count;
    struct breakdown_part parts[3 + 4 * MOST_OWNERS];
};

void split_add(struct split *split, enum account_class class, const struct holding *holding);
void breakdown_of(struct breakdown *breakdown, const struct report *report,
                  const struct report_device *device, enum moment moment);

#endif
