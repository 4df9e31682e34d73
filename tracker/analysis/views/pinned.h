/* A device's share of the pinned host memory, where its vendor ties such memory to a device. */
#ifndef TRACKER_ANALYSIS_VIEWS_PINNED_H
#define TRACKER_ANALYSIS_VIEWS_PINNED_H

#include <stdbool.h>
#include <stdint.h>

struct ledger;

struct pinned_view {
    bool is_known;
    uint64_t current, at_peak; /* of all pinned memory */
};

struct pinned_view pinned_share(const struct ledger *ledger, uint8_t device);

#endif
