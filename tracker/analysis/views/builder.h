/* How a view is copied out of the ledger. */
#ifndef TRACKER_ANALYSIS_VIEWS_BUILDER_H
#define TRACKER_ANALYSIS_VIEWS_BUILDER_H

#include "tracker/analysis/views/report_device.h"
#include "tracker/ledger/books/books.h"

struct view_builder {
    /* `device` is a settled copy of the ledger's. False when there is no memory. */
    bool (*copy)(struct report_device *row, const struct ledger *ledger,
                 const struct device *device, uint8_t id);
    void (*free)(struct report_device *row); /* may be NULL */
};

#define X(id, name) extern const struct view_builder name##_builder;
DEVICE_VIEWS(X)
#undef X

#endif
