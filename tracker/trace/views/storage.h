/* How a view of a report's device is kept in a summary. */
#ifndef TRACKER_TRACE_VIEWS_STORAGE_H
#define TRACKER_TRACE_VIEWS_STORAGE_H

#include "tracker/analysis/views/report_device.h"
#include "tracker/trace/section.h"

typedef void stack_visitor(void *argument, uint32_t stack);

struct view_storage {
    /* Writes or reads its fields. */
    void (*wire)(struct section *section, struct report_device *device);

    /* These may be NULL. The first names the stacks that the summary must keep. The second merges
     * all but the `kept` largest sites, when the summary does not fit. */
    void (*visit_stacks)(const struct report_device *device, stack_visitor *visit, void *argument);
    void (*shrink)(struct report_device *device, size_t kept);
};

#define X(id, name) extern const struct view_storage name##_storage;
DEVICE_VIEWS(X)
#undef X

#endif
