/* A device's part of the text. */
#ifndef TRACKER_RENDER_DEVICE_H
#define TRACKER_RENDER_DEVICE_H

#include "tracker/analysis/report.h"
#include "tracker/render/printer.h"

/* In lines: what still tells where the memory went, and what leaves out little. */
enum {
    DEVICE_SHORT = 10,
    DEVICE_USUAL = 12
};

/* One table, and what else fits in so many lines. */
void device_write_within(struct printer *printer, const struct report *report,
                         const struct report_device *device, size_t lines);
void device_write_full(struct printer *printer, const struct report *report,
                       const struct report_device *device);

#endif
