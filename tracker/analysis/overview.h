/* What a device held at one moment, as the few rows of one table that adds up. Each says what the
 * memory is, and which line made most of it. */
#ifndef TRACKER_ANALYSIS_OVERVIEW_H
#define TRACKER_ANALYSIS_OVERVIEW_H

#include "tracker/analysis/breakdown.h"
#include "tracker/analysis/labels.h"

struct overview_row {
    struct breakdown_part part;
    struct label heaviest;
    uint64_t lines;  /* how many made it; with 0, `heaviest` is empty */
    uint64_t weight; /* the lightest row is the first to go */
    uint32_t group;  /* a part's large lines have a row each, and share this */
    uint32_t number; /* within the group */
    bool is_holder;  /* its name is a path */
};

struct overview {
    uint64_t total;
    const char *label;
    uint64_t by_role;                 /* the tensors' bytes, if their rows are roles */
    VECTOR(struct overview_row) rows; /* in the order to show them */
    uint64_t rest;                    /* what has no row */
    uint64_t least;                   /* less than this is not worth one */
};

/* Of a device at its peak of allocated, or of a failure's view, now. Free the rows with
 * vector_free. */
struct overview overview_of(const struct report *report, const struct report_device *device,
                            enum moment moment);
/* Folds one row into its group or into the rest. False if all of them have to stay. */
bool overview_shorten(struct overview *overview);

#endif
