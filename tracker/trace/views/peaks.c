/* The earlier peaks, in a summary. */
#include "tracker/trace/views/storage.h"

static void wire_peak(struct section *section, struct earlier_peak *peak)
{
    WIRE(section, 1, peak->bytes);
    WIRE(section, 2, peak->time);
    WIRE_UP_TO(section, 3, peak->fell_to, peak->bytes);
}

static void wire_view(struct section *section, struct report_device *device)
{
    struct peaks_view *view = &device->peaks;

    WIRE_ARRAY(section, 1, view->items, view->count, MOST_EARLIER_PEAKS, wire_peak)
}

const struct view_storage peaks_storage = {.wire = wire_view};
