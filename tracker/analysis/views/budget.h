/* What a server needs of its device. A server is a job that runs a model and never trains it. */
#ifndef TRACKER_ANALYSIS_VIEWS_BUDGET_H
#define TRACKER_ANALYSIS_VIEWS_BUDGET_H

#include <stdbool.h>

#include "tracker/ledger/books/heavy_sites.h"

struct report_device;

/* Summaries store these numbers. */
enum budget_part {
    BUDGET_WEIGHTS = 0,
    BUDGET_KV_CACHE = 1,
    BUDGET_TEMPORARIES = 2,
    BUDGET_ACTIVATIONS = 3,
    BUDGET_UNKNOWN = 4,   /* tensors with no role */
    BUDGET_GRAPHS = 5,    /* their private pools, and what the driver takes for them */
    BUDGET_LIBRARIES = 6, /* all that is no tensor */
    BUDGET_CONTEXT = 7,   /* with its kernels, and the driver's rounding */
    BUDGET_PARTS = 8
};

/* Each part at its highest, whenever that was. */
struct budget_view {
    struct budget_row {
        uint64_t bytes;
        struct heavy_sites sites;
    } rows[BUDGET_PARTS];
    bool knows_context;
};

bool device_has_budget(const struct report_device *device);
uint64_t budget_total(const struct report_device *device);
/* What the budget and other processes leave of the device, or UNKNOWN. */
uint64_t budget_room(const struct report_device *device);
/* By how much they exceed it, or UNKNOWN. */
uint64_t budget_shortfall(const struct report_device *device);

#endif
