/* The one value that every renderer reads: a copy of what the ledger knows, at rest. */
#ifndef TRACKER_ANALYSIS_REPORT_H
#define TRACKER_ANALYSIS_REPORT_H

#include "tracker/analysis/finding.h"
#include "tracker/analysis/process.h"
#include "tracker/analysis/views/report_device.h"
#include "tracker/base/buffer.h"
#include "tracker/base/units.h"
#include "tracker/events/catalog.h"
#include "tracker/events/launch.h"
#include "tracker/ledger/books/steps.h"

enum {
    MOST_FAILURE_VIEWS = 5 /* the first, and the last four */
};

struct report {
    const struct catalog *catalog;
    struct process process;
    bool exact;
    struct buffer notes; /* each ends with a zero */
    uint64_t recorded, lost, steps;
    enum step_source step_source;
    struct step_times step_times;
    VECTOR(struct report_device) devices;
    struct gauge pinned;
    VECTOR(struct finding) findings;
    struct launch_record launch_record;
    VECTOR(struct report_device) failure_views; /* what was live at failures, in their order */
    bool shows_native_lines; /* in its sentences: not in the JSON, which is as the job wrote it */
    bool stops_early; /* `current` and the duration are as of a chosen moment before the end */
};

extern const char *const kind_names[KIND_COUNT];
extern const char *const process_end_names[];
extern const char *const step_source_names[STEP_SOURCES];

/* "step" or "backward pass", or their plural. */
const char *report_step_word(const struct report *report, bool plural);
/* "41.3 s", or "entry 4,200" in a snapshot with no times */
struct figure report_moment(const struct report *report, uint64_t time);
void report_add_note(struct report *report, const char *text, bool inexact);
/* The note after `note`, or the first for NULL; NULL at the end. */
const char *report_next_note(const struct report *report, const char *note);
void report_free(struct report *report);

#endif
