/* What was in use at one moment, by line of code. Stacks that read the same make one line. */
#ifndef TRACKER_ANALYSIS_LINES_H
#define TRACKER_ANALYSIS_LINES_H

#include "tracker/analysis/report.h"
#include "tracker/analysis/shares.h"

/* There may be a line for each stack, so their labels are packed into one text. */
struct line {
    size_t start;
    const char *what, *place;
    uint32_t owner;
    uint64_t bytes, blocks;
};

struct lines {
    VECTOR(struct line) rows;
    struct buffer labels;
    uint64_t bytes;
};

/* Largest first. */
struct lines lines_of(const struct report *report, const struct report_device *device,
                      enum moment moment);
/* The same of any sites, by their `at_moment`. */
struct lines lines_of_sites(const struct report *report, const struct shares *sites);
void lines_free(struct lines *lines);

#endif
