/* A section is one subject of the report, as text and as JSON. */
#ifndef TRACKER_RENDER_SECTIONS_SECTION_H
#define TRACKER_RENDER_SECTIONS_SECTION_H

#include "tracker/analysis/report.h"
#include "tracker/base/json.h"
#include "tracker/render/printer.h"

/* Each is a file of this folder that defines NAME_section. Reports have them in this order. */
/* clang-format off */
#define REPORT_SECTIONS(X) \
    X(shares)              \
    X(opaque_pools)        \
    X(roles)               \
    X(holders)             \
    X(budget)              \
    X(cache)               \
    X(neighbours)          \
    X(peaks)               \
    X(sleeps)              \
    X(overhead)            \
    X(pinned)              \
    X(sites)               \
    X(launches)
/* clang-format on */

/* Any of these may be NULL. */
struct report_section {
    /* Lines at the end of each device's text, and keys of its object. Unless the style is full, the
     * text is a line or two, and is left out if the screen has no room. */
    void (*device_text)(struct printer *printer, const struct report *report,
                        const struct report_device *device);
    void (*device_json)(struct json *json, const struct report *report,
                        const struct report_device *device);
    /* The same for the whole process, after its devices. */
    void (*process_text)(struct printer *printer, const struct report *report);
    void (*process_json)(struct json *json, const struct report *report);
};

#define X(name) extern const struct report_section name##_section;
REPORT_SECTIONS(X)
#undef X

#endif
