/* A device's share of the pinned memory, in a summary. */
#include "tracker/trace/views/storage.h"

static void wire_view(struct section *section, struct report_device *device)
{
    struct pinned_view *view = &device->pinned;

    WIRE_UP_TO(section, 1, view->is_known, 1);
    WIRE(section, 2, view->current);
    WIRE(section, 3, view->at_peak);
}

const struct view_storage pinned_storage = {.wire = wire_view};
