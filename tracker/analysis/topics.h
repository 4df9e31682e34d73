/* A topic is one subject of a device's report that keeps to its own files in
 * tracker/analysis/topics/: `struct NAME_books` is its part of the ledger's device, and `struct
 * NAME_view` its part of the report's. Both start as all zeros. */
#ifndef TRACKER_ANALYSIS_TOPICS_H
#define TRACKER_ANALYSIS_TOPICS_H

#include "tracker/analysis/topics/cache.h"
#include "tracker/analysis/topics/overhead.h"
#include "tracker/analysis/topics/peaks.h"
#include "tracker/analysis/topics/pinned.h"
#include "tracker/analysis/topics/roles.h"
#include "tracker/analysis/topics/sleeps.h"

#define TOPICS(X) X(roles) X(cache) X(peaks) X(sleeps) X(overhead) X(pinned)

/* The tags of their sections in a summary. */
enum {
    TOPIC_roles = 1,
    TOPIC_cache = 2,
    TOPIC_peaks = 3,
    TOPIC_sleeps = 4,
    TOPIC_overhead = 5,
    TOPIC_pinned = 6
};

struct device;
struct json;
struct ledger;
struct printer;
struct report;
struct report_device;
struct section;

typedef void stack_visitor(void *argument, uint32_t stack);

/* NAME_copy fills the view from a settled copy of the device, and is false when there is no
 * memory. NAME_write_text adds lines to the end of the device's part of the page. */
#define X(name)                                                                    \
    void name##_books_free(struct name##_books *books);                            \
    bool name##_copy(struct report_device *row, const struct ledger *ledger,       \
                     const struct device *device, uint8_t id);                     \
    void name##_view_free(struct name##_view *view);                               \
    void name##_wire(struct section *section, struct name##_view *view);           \
    void name##_visit_stacks(const struct name##_view *view, stack_visitor *visit, \
                             void *argument);                                      \
    void name##_write_json(struct json *json, const struct report *report,         \
                           const struct report_device *device);                    \
    void name##_write_text(struct printer *printer, const struct report *report,   \
                           const struct report_device *device);
TOPICS(X)
#undef X

#endif
